// Whether ranks lacked processors of their own. They lose them mostly inside MPI, which then looks
// slow.
#pragma once

#include "report/verdict/time_sheet.hpp"

namespace trace_run::report {

// Over the whole run. A rank needs a processor while it computes or is in MPI.
struct SharedProcessors {
    std::vector<std::uint32_t> ranks;  // that had one for far less than that time; sorted
    double had = 1;                    // the part of that time for which they had one
    double lost = 0;                   // their time without one, as a share of the run
};

// No ranks, unless the run has a profile with samples.
SharedProcessors shared_processors_in(Input& input, const TimeSheet& sheet);

}  // namespace trace_run::report
