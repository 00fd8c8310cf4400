// The file by which a run claims its result folder. Other ranks of the job learn the run's start
// from it, and a later run learns whether this one still goes on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "launcher/files.hpp"

namespace trace_run::launcher {

inline constexpr std::string_view marker_prefix = "run-";  // then the job's key

struct RunMarker {
    std::uint64_t start_ns = 0;
    std::uint64_t pid = 0;            // of trace-run, or of the rank that it became
    std::uint64_t process_start = 0;  // tells that process from a later one with its number
    std::string host;

    static RunMarker for_this_process();
    static std::optional<RunMarker> read(const fs::path& file);

    [[nodiscard]] std::string text() const;
    [[nodiscard]] bool is_from_this_host() const;
    [[nodiscard]] bool is_running_here() const;
};

// While one lives, a merge leaves the folder open for the processes that are still to come.
class MarkerLock {
public:
    explicit MarkerLock(const fs::path& marker);
    ~MarkerLock();
    MarkerLock(const MarkerLock&) = delete;
    MarkerLock& operator=(const MarkerLock&) = delete;

private:
    void* mapping_;
};

// The markers in a result folder: one, unless it is merged or something else put them there.
std::vector<RunMarker> markers_in(const fs::path& folder);

}  // namespace trace_run::launcher
