// Decodes a code object's co_linetable, which may be garbage.
#pragma once

#include <cstdint>
#include <span>

namespace trace_run::unwind::python {

// How many lines below the function's first one the instruction with this index lies. One that has
// no line of its own gets that of the instructions before it.
std::int64_t line_distance(int minor, std::span<const std::uint8_t> table, std::int64_t index);

}  // namespace trace_run::unwind::python
