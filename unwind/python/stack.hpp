// The calling thread's Python frames, in a form that can be merged with its native ones.
#pragma once

#include "journal/paths.hpp"
#include "unwind/capture.hpp"
#include "unwind/python/lines.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::unwind::python {

struct Stack {
    enum class End : std::uint8_t {
        root,
        too_deep,
        torn,  // the interpreter was just linking or freeing a frame
    };

    std::size_t depth;
    End end;
    bool is_in_tracer;  // so the native frames within the innermost one are not the script's
    // Innermost first. Each `stack` lies in the native frame that runs it.
    std::array<StackFrame, journal::path::max_frames> frames;

    // Async-signal-safe. Empty in a process without Python.
    void capture(Trust trust) {
        depth = 0;
        end = End::root;
        is_in_tracer = false;
        if (const Interpreter* python = interpreter()) read(*python, Peek(trust));
    }

    // Before merging. Returns how many of the native frames can stay: those outside of what is left
    // of a stack that was cut off would seem to call it.
    std::size_t fit_into(std::span<const StackFrame> native) {
        return depth != 0 ? place_and_trim(native) : native.size();
    }

private:
    std::size_t place_and_trim(std::span<const StackFrame> native);
    void read(const Interpreter& python, const Peek& peek);

    RecentLines lines_;
};

}  // namespace trace_run::unwind::python

#pragma GCC visibility pop
