// What one pass over a trace is to read, and how that is divided.
#pragma once

#include "report/reading/view.hpp"

namespace trace_run::report {

enum class Order : std::uint8_t {
    // As `time`, but a thread may be a little ahead of other processes. Its events then
    // come in runs, which is much faster.
    nearly_time,
    time,      // all locations merged; at equal times, the lower location first
    location,  // one after another, which is cheaper
};

// How far one process runs ahead of the others in Order::nearly_time.
struct Lead {
    Time time = 0;
    std::size_t events = 0;
};

// Among many processes each turn finds the caches cold, so it is made worth that; but all turns
// together must not leave too many calls waiting for their partners. Visitors get the least.
Lead lead_in(const Definitions& definitions, bool has_visitors = false);

struct Plan {
    Order order = Order::location;
    bool wants_events = false;
    std::vector<std::string> scans;
    std::vector<Index> locations;  // sorted
};

// Stretches of neighbouring processes with about equally many events. Some may be empty.
std::vector<std::vector<Index>> divide(std::span<const Index> locations, std::size_t parts,
                                       const Definitions& definitions);

}  // namespace trace_run::report
