// In a process that runs a script, the site of a call is a line of the script (journal/python.hpp).
//
// The wrappers' usual path knows nothing of this. It finds no site for such a caller, and asks
// Thread::find_or_add_site, which asks the interpreter.
#pragma once

#include "preload/function.hpp"
#include "preload/gate.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::preload {

// Returns the line that the calling thread is at; or `caller`, if it is at none just now; or null,
// if calls from there are never the script's.
using ScriptLocator = const void* (*)(const Function& function, const void* caller);

// Null unless the process has an interpreter that is understood.
inline constinit Relaxed<ScriptLocator> script_locator;

// Changes before memory is given back, so that readers of an interpreter's data can remember which
// pages exist.
inline constinit std::atomic<std::uint32_t> memory_epoch{1};

inline const void* script_line_or(const Function& function, const void* caller) {
    const ScriptLocator locate = script_locator;
    const void* line = locate != nullptr ? locate(function, caller) : nullptr;
    return line != nullptr ? line : caller;
}

// Whether such a site is looked up anew for each call. Free locks are too many, and so are
// allocations and mappings, of which only the large ones ask for a line.
constexpr bool follows_script(const Function& function, std::uint32_t object) {
    using journal::Api, journal::bit, journal::Role;
    if (function.role == Role::lock) return (object & journal::object::contended) != 0;
    constexpr journal::ApiSet apis =
        bit(Api::mpi) | bit(Api::io) | bit(Api::osrt) | bit(Api::cuda) | bit(Api::pthread);
    return (apis & bit(function.api)) != 0 && function.role <= Role::gpu_sync;
}

}  // namespace trace_run::preload

#pragma GCC visibility pop
