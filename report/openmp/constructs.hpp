// What the chosen ranks spent in OpenMP's constructs, from a profile or from any trace.
#pragma once

#include <map>

#include "report/input.hpp"
#include "report/tables/place.hpp"

namespace trace_run::report {

// One thread's part in one construct.
struct ConstructShare {
    std::uint64_t visits = 0;
    std::uint64_t opened = 0;  // the visits in which it was the team's primary thread
    Time time = 0;
    Time time_as_primary = 0;
    Time waited = 0;  // within a parallel region: at barriers, and for tasks

    [[nodiscard]] Time busy() const { return std::max<Time>(time - waited, 0); }
};

struct Construct {
    std::uint8_t role = 0;  // OTF2_RegionRole
    bool is_wait = false;
    // By process and thread, each numbered in its order.
    std::map<Index, std::map<Index, ConstructShare>> shares;
    Span longest_wait;
};

// A parallel region, over all processes.
struct RegionFigures {
    std::uint64_t instances = 0;
    std::uint64_t visits = 0;
    Time time = 0;  // that has passed on the primary threads
    Time thread_time = 0;
    Time waited = 0;
    // By how much each process's busiest thread exceeds its team's mean, and the time of those.
    Time imbalance = 0;
    Time most_busy = 0;
    // Where that excess is largest.
    Index worst_process = none;
    Index worst_thread = none;
    Time worst_excess = 0;

    [[nodiscard]] double team_size() const {
        return static_cast<double>(visits) /
               static_cast<double>(std::max<std::uint64_t>(instances, 1));
    }
};

struct OpenMpProcess {
    std::optional<std::uint32_t> rank;
    // The threads that took part in any region, the main one first, and then as they were created.
    std::map<Index, Index> numbers;
};

struct Constructs {
    std::map<Place, Construct> by_place;
    std::map<Index, OpenMpProcess> processes;

    [[nodiscard]] static bool is_region(const Construct& construct);
    [[nodiscard]] RegionFigures figures_of(const Construct& region) const;
};

// "thread 1 of rank 3".
std::string thread_in_words(std::optional<std::uint32_t> rank, Index thread);

// The profile has the constructs that were folded too. A construct's time is without the tasks that
// ran within it, and a region's without the regions nested in it.
Constructs constructs_in(Profile& profile);
Constructs constructs_in(const Trace& trace, const Analysis& analysis);

}  // namespace trace_run::report
