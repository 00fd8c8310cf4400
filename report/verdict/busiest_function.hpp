// What a rank does more of than the others, by the samples in a profile.
#pragma once

#include "report/verdict/time_sheet.hpp"

namespace trace_run::report {

struct BusiestFunction {
    Place place;
    Time excess = 0;  // of CPU time, over the other ranks' mean
};

// Of the main threads, outside MPI. Nothing if the rank is ahead in no function.
std::optional<BusiestFunction> busiest_function_of(Profile& profile, std::uint32_t rank);

}  // namespace trace_run::report
