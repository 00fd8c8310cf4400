// Small sums that many reports do.
#pragma once

#include <algorithm>

#include "report/reading/definitions.hpp"

namespace trace_run::report {

// The first entry of a map that has its largest value, or the end.
auto largest_in(const auto& map) {
    return std::max_element(map.begin(), map.end(), [](const auto& one, const auto& other) {
        return one.second < other.second;
    });
}

// No whole counts as a nanosecond.
inline double share_of(Time part, Time whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<Time>(whole, 1));
}

}  // namespace trace_run::report
