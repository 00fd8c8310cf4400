// The stacks of threads that work for a parallel runtime (preload::Origin).
#pragma once

#include "unwind/sampler/paths.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::unwind {

// Leaves in `capture` and `script` only the frames within the thread's origin, and returns the
// origin's node plus one. Returns 0, and changes nothing, if there is none on this stack.
std::uint32_t cut_at_origin(const preload::Thread& thread, const Frames& frames, Capture& capture,
                            python::Stack& script);

// Whether the runtime was interrupted, or libc on its behalf.
bool is_in_runtime(const preload::Thread& thread, const Frames& frames, Capture capture);

// For a busy thread: the node, plus one, of the frame that has called the runtime. 0 without one.
std::uint32_t path_into_runtime(preload::Thread& thread);

}  // namespace trace_run::unwind

#pragma GCC visibility pop
