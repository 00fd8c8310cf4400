// Where each thread stood when its process ended, or stands now, as a profile has it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/sqlite.hpp"

namespace trace_run::output {

// The members that are not in a collective. All who are in it share this.
struct Absentees {
    std::vector<std::uint32_t> ranks;
    std::string names;  // "ranks 0-3,7"
};

struct Wait {
    std::string kind;                  // receive, send, collective or window
    std::optional<std::int64_t> comm;  // none if it reaches into another job
    std::string comm_name;
    std::optional<std::uint32_t> peer;
    std::optional<std::int64_t> tag;
    std::shared_ptr<const Absentees> missing;  // null if there are none
};

struct Standing {
    std::optional<std::uint32_t> rank;
    std::int64_t pid = 0;
    std::string program;
    std::string node;
    std::string ending;  // as the profile names it
    std::int64_t status = 0;
    bool has_finalized = false;
    std::uint64_t end_ns = 0;

    std::int64_t tid = 0;
    std::string thread_name;
    bool is_main = false;
    bool ended_process = false;

    std::string call;  // empty in the program's own code
    std::string site;
    bool is_polling = false;
    std::uint64_t for_ns = 0;
    std::vector<Wait> waits;
    std::uint64_t more_waits = 0;

    // "rank 3", "make (process 812)"
    [[nodiscard]] std::string who() const;
    // "running", "died of signal 11 (SIGSEGV)"
    [[nodiscard]] std::string fate() const;
};

// Main threads, and other threads that are in a call or have ended their process. Ranks come first.
std::vector<Standing> read_standings(support::Database& profile);

}  // namespace trace_run::output
