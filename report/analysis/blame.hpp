// Traces waiting through chains of waiting ranks, back to the code that caused it.
#pragma once

#include <numeric>

#include "report/analysis/waits.hpp"

namespace trace_run::report {

// Nanoseconds of waiting, by where it was spent: in each of Blame::sites, and last anywhere else.
struct Cost {
    static constexpr std::size_t parts = 6;
    static constexpr std::size_t elsewhere = parts - 1;
    std::array<double, parts> by_site{};

    [[nodiscard]] double total() const {
        return std::accumulate(by_site.begin(), by_site.end(), 0.0);
    }
    void add(const Cost& other, double factor = 1) {
        for (std::size_t part = 0; part < parts; ++part)
            by_site[part] += factor * other.by_site[part];
    }
};

struct Cause {
    Index location = none;
    Index path = none;
    Index function = none;  // the region that samples show within that path, if any
    Index before = none;    // if nothing else is known: the call that came late after it
    bool is_brief = false;  // each delay was under brief_time
    Cost cost;
    double direct = 0;  // the part of the cost that was spent waiting for this very location
};

struct Blame {
    std::vector<Index> sites;  // a call path of each of the sites that waited longest
    std::vector<Cause> causes;
    // The latecomer was no busier than the waiter, as when a message between them was on its way.
    Cost unexplained;
};

enum class WhoseWaits {
    everybodys,  // the wait states of all ranks
    summarys,    // those of the chosen ranks, and their waiting in MPI_Finalize
};

Blame trace_blame(const Trace& trace, const Waits& waits, WhoseWaits whose);

}  // namespace trace_run::report
