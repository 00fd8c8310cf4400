// Pairs the ranks' stamps into what is known to have happened in order on different nodes.
#pragma once

#include <functional>

#include "output/clock_fit.hpp"
#include "output/merge/roster.hpp"

namespace trace_run::output {

struct Moment {
    std::uint32_t node = none;
    std::int64_t ns = 0;
};

std::vector<Precedence> find_precedences(
    std::span<const Source> sources, const Roster& roster,
    const std::function<Moment(std::uint32_t source, Ticks)>& moment_of);

}  // namespace trace_run::output
