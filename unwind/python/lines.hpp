// Turns a frame into the address that stands for its function and line (journal/python.hpp).
#pragma once

#include "unwind/python/walk.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::unwind::python {

struct Line {
    enum class Kind : std::uint8_t { unreadable, made_up, tracer, library, program };

    Kind kind;
    std::uintptr_t address = 0;
};

// A function is defined in the journal when it is first seen.
Line line_of(const Layout& layout, const Peek& peek, const Frame& frame);

}  // namespace trace_run::unwind::python

#pragma GCC visibility pop
