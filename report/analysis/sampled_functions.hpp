// The function that a sample is counted under, where one name has to do.
#pragma once

#include "report/reading/definitions.hpp"

namespace trace_run::report {

// Samples count only the time on a processor, and that roughly. So where they account for this part
// of some time they are scaled to all of it; fewer are scaled as if they were that many.
inline constexpr double enough_samples = 0.25;

// The region of the innermost frame that is the program's own, as far as its module and file tell:
// users look for relax(), not for the exp() or the iterator that it calls.
class SampledFunctions {
public:
    explicit SampledFunctions(const Definitions& definitions);

    Index operator[](Index context) const { return regions_[context]; }
    // The source line within that function, or none.
    [[nodiscard]] Index line(Index context) const { return lines_[context]; }

private:
    std::vector<Index> regions_;
    std::vector<Index> lines_;
};

}  // namespace trace_run::report
