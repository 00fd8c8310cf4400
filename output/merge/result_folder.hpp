// The steps by which a folder of parts becomes a result. A kill between any two loses nothing.
#pragma once

#include <filesystem>
#include <span>

#include "journal/system.hpp"
#include "output/merge/source.hpp"

namespace trace_run::output {

class ResultFolder {
public:
    // Throws support::Error unless a run has written there.
    explicit ResultFolder(std::filesystem::path path);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    // Nothing is left that the result lacks.
    [[nodiscard]] bool is_merged() const;

    // Waits for any other merge of this folder to end.
    void lock() const;
    // Returns an empty folder in which to build the result.
    [[nodiscard]] std::filesystem::path begin() const;
    void publish() const;
    // Removes the parts, unless the run may still add to them, or has done so since `merged` were
    // gathered.
    void clean_up(std::span<const Source> merged) const;

private:
    [[nodiscard]] bool has(std::string_view name) const;
    [[nodiscard]] bool holds_recording() const;
    [[nodiscard]] bool remove_journal_folder() const;
    [[nodiscard]] bool has_parts_beyond(std::span<const Source> merged) const;
    void remove_claim() const;

    std::filesystem::path path_;
    sys::File lock_;
};

}  // namespace trace_run::output
