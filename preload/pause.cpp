#include "preload/pause.hpp"

#include <cerrno>

#include "preload/counting.hpp"
#include "preload/hooks.hpp"
#include "preload/process.hpp"
#include "preload/store.hpp"
#include "preload/threads.hpp"

namespace trace_run::preload {
namespace {

// Unlike the gate, this outlives a fork.
constinit bool is_in_pause = false;
constinit Relaxed<Ticks> last_resumed;

void set_gate(const Exclusive& /*section*/, Ticks time) {
    // A range may end in a pause, and NVTX's stack must stay in step with the program's.
    constexpr journal::ApiSet never_paused = journal::bit(journal::Api::nvtx);
    if (is_in_pause) {
        gate.paused_at = time;
    } else {
        last_resumed = time;
        if (is_paused()) gate.paused_ticks = gate.paused_ticks + (time - gate.paused_at);
    }
    gate.apis = Gate::started | Gate::tracing | (gate.every_call ? 0 : Gate::folds) |
                (is_in_pause ? Gate::paused | (gate.chosen & never_paused) : gate.chosen);
}

void write_switch(Thread* thread, Ticks time, bool is_on) {
    if (thread == nullptr) return;
    write_moment(*thread, time, [&](Ticks gap) { return journal::event::Switched{gap, is_on}; });
}

void switch_to(bool is_on) {
    if (!is_tracing() || is_paused() != is_on) return;
    const int saved_errno = errno;
    if (!is_on) run_hooks(&Hooks::pausing);
    Thread* thread = current_thread(&saved_errno);
    {
        const Exclusive section;
        if ((gate.apis & Gate::tracing) != 0 && is_in_pause == is_on) {
            const Ticks time = now();
            is_in_pause = !is_on;
            store.define(journal::definition::Paused{time, is_in_pause});
            write_switch(thread, time, is_on);
            set_gate(section, time);
        }
    }
    if (is_on) run_hooks(&Hooks::resumed);
    errno = saved_errno;
}

}  // namespace

void pause_tracing() { switch_to(false); }
void resume_tracing() { switch_to(true); }

Ticks resumed_at() { return last_resumed; }

void open_gate(const Exclusive& section, bool forked) {
    if (!forked) is_in_pause = settings().start_paused;
    const Ticks time = now();
    // Also after an exec from within a pause.
    store.define(journal::definition::Paused{time, is_in_pause});
    set_gate(section, time);
}

void mark_pause_at_start() {
    if (is_paused()) write_switch(local.thread, now(), false);
}

}  // namespace trace_run::preload
