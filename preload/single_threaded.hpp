// Whether the process is known to have one thread.
#pragma once

// Since glibc 2.32.
extern "C" [[gnu::weak]] char __libc_single_threaded;

namespace trace_run::preload {

[[gnu::always_inline]] inline bool is_single_threaded() {
    return &__libc_single_threaded != nullptr && __libc_single_threaded != 0;
}

}  // namespace trace_run::preload
