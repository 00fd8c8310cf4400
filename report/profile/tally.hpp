// Adds up the calls and the heap of each process, from its events in the order of time.
#pragma once

#include <map>

#include "report/reading/flat_map.hpp"
#include "report/reading/scan.hpp"

namespace trace_run::report {

// For each process it sends a TallyHeading, and then the entries of these maps of a ProcessTally.
extern const Scan tally_scan;

struct CallTotals {
    std::uint64_t calls = 0;
    Time total = 0;
    Time min = Selection::far;
    Time max = 0;
    std::uint64_t bytes_out = 0;
    std::uint64_t bytes_in = 0;
    std::uint64_t waits = 0;
    Time wait = 0;
};

struct Unfreed {
    std::uint64_t blocks = 0;
    std::uint64_t bytes = 0;
};

struct Lifetime {
    Time first = 0;
    Time last = 0;
};

struct TallyHeading {
    Index process = none;
    std::uint64_t allocations = 0;
    std::uint64_t allocated = 0;
};

struct ProcessTally {
    FlatMap<3, bool> sites;          // by region, caller and line; a site is its place in here
    FlatMap<4, CallTotals> totals;   // by location, site, file, and whether nested
    FlatMap<1, Unfreed> unfreed;     // by site
    FlatMap<1, Lifetime> lifetimes;  // by location
    FlatMap<1, std::uint64_t> heap_peaks;  // by the process that they describe
};

// Handles of one path are one file.
struct NumberedFiles {
    explicit NumberedFiles(const Definitions& definitions);

    std::map<std::string_view, Index> by_path;
    std::vector<Index> of_handles;  // none for one that a higher layer has opened
};

}  // namespace trace_run::report
