// What a call of libgomp's interface knows, and a runtime with OMPT does not pass on to its tool.
#pragma once

#include "journal/openmp.hpp"
#include "preload/gate.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::openmp {

struct Hint {
    journal::openmp::Construct kind{};
    const void* address = nullptr;             // null if there is no hint
    journal::openmp::Construct shared_work{};  // of a combined parallel region
    bool is_testing_lock = false;  // the wrapper records it, since OMPT does not tell of a failure

    // The address, if the hint is for this kind of construct. It is then used up.
    const void* take(journal::openmp::Construct wanted) {
        const void* found = kind == wanted ? address : nullptr;
        if (found != nullptr) address = nullptr;
        return found;
    }
};

inline constinit thread_local Hint hint __attribute__((tls_model("initial-exec")));

// Whether a runtime has taken us as its tool.
inline constinit preload::Relaxed<bool> has_ompt_runtime;

}  // namespace trace_run::openmp

#pragma GCC visibility pop
