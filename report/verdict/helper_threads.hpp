// The threads that MPI or another library has started for its own use. They sleep in calls that are
// not recorded, which would look like computation.
#pragma once

#include <set>

#include "report/profile/profile.hpp"

namespace trace_run::report {

struct HelperThreads {
    explicit HelperThreads(Profile& profile);

    std::set<std::int64_t> ids;         // in the profile
    std::set<std::uint64_t> locations;  // OTF2's ids of those that no other thread shares
};

}  // namespace trace_run::report
