// Sets of ordinals, as sorted stretches.
#pragma once

#include <algorithm>

#include "output/summary.hpp"

namespace trace_run::output {

inline const Stretches everything{{0, never}};

inline Stretches::const_iterator first_ending_after(const Stretches& set, std::uint64_t number) {
    return std::partition_point(set.begin(), set.end(),
                                [&](const Stretch& stretch) { return stretch.end <= number; });
}

inline bool contains(const Stretches& set, std::uint64_t number) {
    const auto found = first_ending_after(set, number);
    return found != set.end() && found->first <= number;
}

// Quick where the numbers come in their order.
inline void insert(Stretches& set, std::uint64_t number) {
    if (number == never || contains(set, number)) return;
    auto at = set.insert(first_ending_after(set, number), {number, number + 1});
    if (at + 1 != set.end() && (at + 1)->first == at->end) {
        at->end = (at + 1)->end;
        set.erase(at + 1);
    }
    if (at != set.begin() && (at - 1)->end == at->first) {
        (at - 1)->end = at->end;
        set.erase(at);
    }
}

inline Stretches intersection(const Stretches& one, const Stretches& other) {
    Stretches both;
    for (auto a = one.begin(), b = other.begin(); a != one.end() && b != other.end();) {
        const Stretch shared{std::max(a->first, b->first), std::min(a->end, b->end)};
        if (shared.first < shared.end) both.push_back(shared);
        a->end < b->end ? ++a : ++b;
    }
    return both;
}

// The places that the numbers of `part` have among those of `whole`, which has them all.
inline Stretches places_in(const Stretches& whole, const Stretches& part) {
    Stretches places;
    std::uint64_t before = 0;
    auto around = whole.begin();
    for (const Stretch& stretch : part) {
        for (; around->end < stretch.end; ++around) before += around->end - around->first;
        const std::uint64_t first = before + (stretch.first - around->first);
        places.push_back({first, first + (stretch.end - stretch.first)});
    }
    return places;
}

}  // namespace trace_run::output
