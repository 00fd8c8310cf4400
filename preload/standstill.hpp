// Untraced, a process is gone a moment after its exit handlers. One that stays to close its journal
// and wait for its writer must not run on meanwhile: its threads and signal handlers would use what
// has been destroyed.
#pragma once

#include "preload/exclusive.hpp"

namespace trace_run::preload {

// For good, except those by which a user or a batch system ends the wait.
void block_programs_signals();

// Stops the other threads where they are.
void hold_other_threads(const Exclusive& section);
// They go on if the rest of the exit waits for a lock, which one of them may have, or lasts long.
void release_other_threads();

}  // namespace trace_run::preload
