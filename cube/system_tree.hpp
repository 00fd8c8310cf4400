// The processes and threads of profile.sqlite, as CUBE's location groups and locations.
#pragma once

#include "cube/from_totals.hpp"

namespace trace_run::cube {

struct ThreadPlace {
    Index location;
    std::string program;
    double life_ns;
    bool is_gpu;
};

// What a process has run on one GPU counts as a thread. This is its id, in a query of gpu_totals.
inline constexpr std::string_view id_of_gpu_thread =
    "(SELECT max(id) FROM threads) + min(gpu_totals.rowid) OVER (PARTITION BY process, gpu)";

// Gives the anchor its groups and locations. Returns the threads by their ids.
std::map<std::int64_t, ThreadPlace> describe_system(const Query& query, Period period,
                                                    Anchor& anchor);

}  // namespace trace_run::cube
