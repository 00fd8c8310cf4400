// The line of a script that a traced call is made for.
#pragma once

#include "preload/function.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::unwind::python {

// A preload::ScriptLocator.
const void* locate_call(const preload::Function& function, const void* caller);

// Tells apart the Python stacks from which the thread's last such call may have come. The depth of
// the native stack does not, since one evaluation loop runs many functions.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local std::uint32_t last_call_stack = 0;

}  // namespace trace_run::unwind::python

#pragma GCC visibility pop
