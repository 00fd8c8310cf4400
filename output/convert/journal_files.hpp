// The files of one process's journal, as the writer and the merge find them.
#pragma once

#include <filesystem>
#include <optional>

#include "journal/live_file.hpp"
#include "journal/reader.hpp"
#include "output/summary.hpp"

namespace trace_run::output {

namespace fs = std::filesystem;

// How often a writer saves a live file that lies in scratch.
inline constexpr std::chrono::seconds snapshot_interval{30};

class JournalFiles {
public:
    JournalFiles() = default;
    // Throws journal::NewerFormat.
    explicit JournalFiles(fs::path log);

    // In the order of their names.
    static std::vector<JournalFiles> in(const fs::path& result);

    [[nodiscard]] std::string name() const { return log_.stem(); }
    [[nodiscard]] const fs::path& log() const { return log_; }
    [[nodiscard]] const fs::path& live() const { return live_; }
    [[nodiscard]] fs::path snapshot() const;

    // False if the first block, which says whose journal it is, cannot be read.
    [[nodiscard]] bool is_identified() const { return pid_ != 0; }
    // Its process was killed while creating it, and so has recorded nothing.
    [[nodiscard]] bool is_blank() const;
    [[nodiscard]] bool process_lives() const;
    // It lives, and has not closed the journal.
    [[nodiscard]] bool is_running() const;
    [[nodiscard]] bool has_writer() const;
    // Its live file is in the scratch space of this node.
    [[nodiscard]] bool is_bound_to_this_node() const;
    // Its live file is in the scratch space of another node, and the log has not been ended.
    [[nodiscard]] bool is_out_of_reach() const;
    // Such a journal's writer has saved a snapshot lately.
    [[nodiscard]] bool seems_to_run_elsewhere() const;

    // Both of the process's clocks, read now; empty unless this process shares them.
    [[nodiscard]] std::optional<journal::ClockPoint> read_clocks() const;

    // A reader of all that there is: the log, and then the live file or its snapshot.
    [[nodiscard]] journal::Reader open() const;

    void remove() const;
    void move_to(const fs::path& folder) const;

    static auto members_of(auto& files) {
        return std::tie(files.log_, files.live_, files.domain_, files.pid_, files.birth_);
    }

private:
    [[nodiscard]] bool is_of_this_boot() const;
    [[nodiscard]] bool log_is_ended() const;
    bool end_with_live_file(journal::Reader& reader) const;

    fs::path log_;
    fs::path live_;
    ClockDomain domain_;
    std::uint32_t pid_ = 0;
    std::uint64_t birth_ = 0;
};

}  // namespace trace_run::output
