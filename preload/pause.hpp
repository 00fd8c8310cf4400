// Pauses that the program asks for. They hold for the whole process. In one, the gate is as if
// nothing had been chosen with -t, so that wrappers read no clock and count nothing.
#pragma once

#include "preload/exclusive.hpp"
#include "preload/gate.hpp"

namespace trace_run::preload {

// Both do nothing if they would change nothing, so pauses do not nest.
void pause_tracing();
void resume_tracing();

// A clock that stands still in pauses, for what may last through one.
[[gnu::always_inline]] inline Ticks unpaused(Ticks time) {
    return (is_paused() ? Ticks{gate.paused_at} : time) - gate.paused_ticks;
}

// When tracing was last resumed.
Ticks resumed_at();

// For a new journal: lets calls in, unless the process begins in a pause.
void open_gate(const Exclusive& section, bool forked);
// Once the first thread has a stream.
void mark_pause_at_start();

}  // namespace trace_run::preload
