// Gives every thread a timer, and turns its signals into samples.
#include <sys/auxv.h>

#include <cerrno>

#include "preload/hooks.hpp"
#include "preload/process.hpp"
#include "preload/recording.hpp"
#include "preload/signals.hpp"
#include "preload/store.hpp"
#include "unwind/sampler/origin.hpp"
#include "unwind/sampler/signal_stack.hpp"
#include "unwind/sampler/state.hpp"

namespace trace_run::unwind {
namespace {

using preload::gate;
using preload::Thread;
using preload::Ticks;

// Few programs use this signal, debuggers pass it on in silence, and by default it is ignored: one
// that outlives our handler, as across an exec, does no harm. A real-time signal would be queued
// for each period while it is blocked, until the kernel ends the process with SIGIO.
constexpr int sample_signal = SIGURG;

// A sample finds the caches cold, so all that it runs is marked as hot, which keeps it on few
// pages.

// Unlike the Thread, this stays with the thread in a forked child.
[[gnu::tls_model("initial-exec")]] constinit thread_local Sampling* own = nullptr;

struct Interruption {
    const siginfo_t& info;
    const ucontext_t& context;
    Thread& thread;
};

[[gnu::hot]] void write_sample(Thread& thread, journal::SiteTotals& leaf, Ticks time,
                               std::uint64_t cpu_ns) {
    const journal::ThreadState& state = thread.state();
    // The next poll would begin a new run anyway.
    if (state.depth == 0 && time - state.polls.end > gate.poll_gap) thread.end_poll_run();
    // A second time, if a new chunk has begun.
    if (!thread.describe_path(leaf) && !thread.describe_path(leaf)) return;
    const bool is_early =
        state.polls.count != 0 || (state.depth != 0 && state.calls[state.depth - 1].announced == 0);
    thread.put(journal::event::Sample{leaf.index, time - std::min(time, thread.last_time), is_early,
                                      cpu_ns != own->timer.period_ns() ? cpu_ns : 0});
}

[[gnu::hot]] void take_sample(void* argument) {
    const auto& [info, context, thread] = *static_cast<Interruption*>(argument);
    const Ticks time = preload::now();
    own->carried_ns += own->timer.take_weight(info, time);
    if (own->carried_ns == 0) return;
    if (!gate.events) mark_as_alive(time);
    // A wrapper that was interrupted may be halfway through a record, or hold on to a site. The
    // sample is then only counted.
    const bool is_free = thread.busy == 0;
    if (thread.state().depth == 0) thread.poll_pace.hold();
    python::Stack& script = own->sample_script;
    script.capture(python::Trust::nothing);
    // A Python stack is torn for a few instructions only, so the next sample can stand for both.
    own->was_torn = script.end == python::Stack::End::torn && !own->was_torn;
    if (own->was_torn) return;
    Frames& frames = own->sample_frames;
    const Capture capture = capture_from_signal(&context, frames);
    // Spinning is no work. The time of the wait stands for it.
    if (thread.waits_in_runtime && is_in_runtime(thread, frames, capture)) {
        own->carried_ns = 0;
        return;
    }
    const Path path = intern(thread, frames, capture, script, is_free);
    if (path.leaf == nullptr) return;
    const std::uint64_t cpu_ns = std::exchange(own->carried_ns, 0);
    ++(path.leaf->*journal::path::samples);
    path.leaf->*journal::path::cpu_ns += cpu_ns;
    // A record would keep the thread from folding a wait that its team folds.
    if (!is_free || thread.waits_in_runtime) return;
    own->known_paths.give(thread, path);
    if (time < gate.events_until || preload::review_recording(time, time))
        write_sample(thread, *path.leaf, time, cpu_ns);
}

[[gnu::hot]] bool is_sample(const siginfo_t& info) {
    return own != nullptr && own->timer.has_raised(info);
}

[[gnu::hot]] void on_sample(const siginfo_t& info, ucontext_t& context) {
    Thread* thread = preload::local.thread;
    if (preload::is_paused()) own->timer.take_weight(info, preload::now());
    if ((gate.apis & journal::bit(journal::Api::sample)) == 0 || thread == nullptr ||
        thread->pid != gate.pid || own->timer.kind() == journal::SamplerKind::none) {
        return;
    }
    Interruption interruption{info, context, *thread};
    run_on_stack(own->work_stack.end(), take_sample, &interruption);
}

bool is_wanted() { return (preload::settings().apis & journal::bit(journal::Api::sample)) != 0; }

Sampling* map_sampling() {
    const std::size_t guard = getauxval(AT_PAGESZ);
    auto* start = static_cast<std::byte*>(preload::map_pages(guard + sizeof(Sampling)));
    if (start == nullptr) return nullptr;
    sys::call(SYS_mprotect, start, guard, PROT_NONE);
    return reinterpret_cast<Sampling*>(start + guard);
}

void start_sampling(Thread& thread) {
    if (!is_wanted()) return;
    const preload::Exclusive section;
    if (own == nullptr && thread.sampling != nullptr) {
        own = static_cast<Sampling*>(thread.sampling);
        own->timer.stop();  // its last thread may have gone without notice
    }
    if (own == nullptr) own = map_sampling();
    thread.sampling = own;
    long error = -ENOMEM;
    if (own != nullptr) {
        own->carried_ns = 0;
        own->known_paths = {};
        offer_signal_stack(own->signal_stack);
        prepare_thread(own->signal_stack);
        error = own->timer.start(section, thread.tid, sample_signal);
    }
    journal::definition::Sampler sampler{.stream = thread.state().stream,
                                         .asked_hz = preload::settings().sample_rate_hz};
    if (error == 0) {
        sampler.kind = own->timer.kind();
        sampler.period_ns = own->timer.period_ns();
        error = own->timer.perf_error();
    }
    sampler.error = static_cast<std::uint32_t>(-error);
    preload::store.define(sampler);
    preload::review_inherited_mask(section);
}

void stop_sampling() {
    if (own != nullptr) own->timer.stop();
}

void set_blocked(bool is_blocked) {
    const Thread* thread = preload::local.thread;
    if (own == nullptr || thread == nullptr || thread->ending) return;
    const preload::Exclusive section;
    own->timer.stop();
    if (!is_blocked) own->timer.start(section, thread->tid, sample_signal);
}

TRACE_RUN_HOOKS sampler_hooks{
    .started =
        [](bool forked) {
            if (is_wanted() && !forked) {
                preload::claim_signal(
                    {sample_signal, is_sample, on_sample, set_blocked, SA_RESTART | SA_ONSTACK});
            }
        },
    .thread_began = start_sampling,
    .thread_ending = [](Thread&) { stop_sampling(); },
    .ending = stop_sampling,
    .unloaded = forget_modules,
};

}  // namespace
}  // namespace trace_run::unwind
