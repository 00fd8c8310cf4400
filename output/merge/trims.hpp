// Finds the halves of messages and collectives whose other halves a window or a pause has left out.
// Readers pair them by their order, so one half too many would upset all that follow.
#pragma once

#include "output/convert/context.hpp"
#include "output/merge/roster.hpp"

namespace trace_run::output {

// One for each source.
std::vector<Trims> find_trims(std::span<const Source> sources);

}  // namespace trace_run::output
