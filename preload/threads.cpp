#include "preload/threads.hpp"

#include <pthread.h>
#include <sys/prctl.h>

#include <cerrno>
#include <csignal>

#include "preload/hooks.hpp"
#include "preload/modules.hpp"
#include "preload/process.hpp"
#include "preload/recording.hpp"
#include "preload/store.hpp"

namespace trace_run::preload {
namespace {

using journal::ThreadKind;

constexpr std::size_t first_chunk_size = 4096;
constexpr std::uint32_t first_site_count = 32;

struct Threads {
    Thread* first = nullptr;
    std::uint32_t slots = 0;
    std::uint32_t ending = 0;
    pthread_key_t exit_key = 0;
    bool has_exit_key = false;
    // Not started through a wrapper. Those of libc first call one when their destructors are over.
    std::array<Thread*, 64> strangers{};
};

constinit Threads threads;

// The stream's last blocks go to the log, and the slot is free again.
bool retire(const Exclusive& section, journal::Slot& slot) {
    if (slot.state.stream == 0) return true;
    settle_heap(slot.state);
    const long error = store.append(section, [&](journal::Appender& appender) {
        journal::emit_slot(slot, totals_buffer(section), appender);
    });
    if (error != 0) {
        stop_events(section, journal::Stop::write_failed, error);
        return false;
    }
    slot.state.stream = 0;
    return true;
}

// A thread goes on calling wrappers after its last destructor, so only the kernel can say when it
// is really gone.
bool is_gone(const Thread& thread) {
    return sys::call(SYS_tgkill, gate.pid, thread.tid, 0) == -ESRCH;
}

void mark_as_ending(const Exclusive& /*section*/, Thread& own, Ticks time) {
    for (Thread* thread : {&own, own.handlers}) {
        if (thread == nullptr) continue;
        thread->state().end_time = std::max(time, thread->last_time);
        thread->ending = true;
        ++threads.ending;
    }
}

void review_strangers(const Exclusive& section) {
    for (Thread*& thread : threads.strangers) {
        if (thread == nullptr) continue;
        if (!thread->ending && is_gone(*thread))
            mark_as_ending(section, *thread, thread->last_time);
        if (thread->ending) thread = nullptr;
    }
}

Thread* reuse_thread(const Exclusive& section) {
    review_strangers(section);
    for (Thread* thread = threads.first; threads.ending != 0 && thread != nullptr;
         thread = thread->next) {
        if (!thread->ending || !is_gone(*thread)) continue;
        grant(section, thread->state().chunk_bytes);
        if (!retire(section, *thread->slot)) return nullptr;
        --threads.ending;
        return thread;
    }
    return nullptr;
}

Thread* add_thread(const Exclusive& section) {
    const std::uint32_t index = threads.slots;
    journal::Slot* slot = nullptr;
    long error = 0;
    aside(section, [&] {
        error = store.reserve(section, index, 0, offsetof(journal::Slot, chunk) + first_chunk_size);
        if (error != 0) return;
        error = store.reserve(section, index, offsetof(journal::Slot, sites),
                              first_site_count * sizeof(SiteTotals));
        if (error == 0) slot = store.map_slot(section, index);
    });
    Thread* thread = slot != nullptr ? map_array<Thread>(1) : nullptr;
    if (thread == nullptr || !retire(section, *slot)) {
        // Events of the other threads would refer to what this one did.
        stop_events(section, journal::Stop::write_failed, error != 0 ? error : -ENOMEM);
        return nullptr;
    }
    thread->slot = slot;
    thread->slot_index = index;
    thread->reserved_chunk = first_chunk_size;
    thread->reserved_sites = first_site_count;
    thread->pid = gate.pid;
    thread->next = threads.first;
    threads.first = thread;
    store.header().slot_count = std::max(store.header().slot_count, ++threads.slots);
    return thread;
}

Thread* begin_stream(const Exclusive& section, ThreadKind kind, std::uint32_t stream) {
    if (!store.is_open()) return nullptr;
    Thread* thread = reuse_thread(section);
    if (thread == nullptr) thread = add_thread(section);
    if (thread == nullptr) return nullptr;
    thread->busy = 0;
    thread->tid = static_cast<std::uint32_t>(sys::call(SYS_gettid));
    thread->kind = kind;
    thread->ending = false;
    thread->poll_pace.reset();
    thread->handlers = nullptr;
    thread->last_time = now();
    if (stream == 0) stream = store.next(journal::Counter::stream);
    store.define(journal::definition::Thread{stream, thread->slot_index, thread->tid, kind,
                                             thread->last_time});
    thread->state() = {};
    thread->rebuild_index();
    thread->start_chunk();
    fence();
    thread->state().stream = stream;
    return thread;
}

void define_thread_name(const Thread& thread) {
    std::array<char, 17> name{};
    sys::call(SYS_prctl, PR_GET_NAME, name.data());
    store.define(
        journal::definition::Name{journal::NameOf::thread, thread.state().stream, name.data()});
}

void on_thread_exit(void* /*value*/) {
    run_hooks(&Hooks::thread_leaving);
    // Whatever cancellation or pthread_exit has unwound is over by now.
    abandon_open_calls();
    const Exclusive section;
    Thread* own = local.thread;
    if (own == nullptr || own->ending || own->pid != gate.pid) return;
    run_hooks(&Hooks::thread_ending, *own);
    define_thread_name(*own);
    mark_as_ending(section, *own, now());
}

// Whether the wrapper at `frame` runs within the one at `outer`. Stacks grow downwards, but a
// signal stack may lie anywhere.
bool runs_within(std::uintptr_t frame, std::uintptr_t outer) {
    if (frame < outer) return true;
    stack_t stack{};
    sys::call(SYS_sigaltstack, nullptr, &stack);
    const auto start = reinterpret_cast<std::uintptr_t>(stack.ss_sp);
    return (stack.ss_flags & SS_ONSTACK) != 0 && outer - start >= stack.ss_size;
}

// False if a signal handler has interrupted the tracer at work on `thread`.
bool make_ready(Thread& thread, const void* frame) {
    const auto here = reinterpret_cast<std::uintptr_t>(frame);
    if (thread.busy != 0 && runs_within(here, thread.busy)) return false;
    const journal::ThreadState& state = thread.state();
    std::uint32_t depth = state.depth == journal::max_open_calls ? 0 : state.depth;
    while (depth > 0 && !runs_within(here, state.calls[depth - 1].frame)) --depth;
    if (depth != state.depth) {
        thread.occupy(frame);
        thread.abandon_calls(depth);
    }
    thread.vacate();
    return true;
}

}  // namespace

void attach_thread() {
    const Exclusive section;
    if (local.thread != nullptr) return;
    if (sys::call(SYS_gettid) == gate.pid) local.kind = ThreadKind::main;
    local.thread = begin_stream(section, local.kind, local.stream);
    local.no_room = local.thread == nullptr;
    if (local.no_room) return;
    if (local.kind != ThreadKind::main && local.stream == 0) {
        auto* place = std::find(threads.strangers.begin(), threads.strangers.end(), nullptr);
        if (place != threads.strangers.end()) *place = local.thread;
    }
    // The first 32 keys need no allocation, and ours is made before the program's.
    if (threads.has_exit_key) pthread_setspecific(threads.exit_key, &threads);
    run_hooks(&Hooks::thread_began, *local.thread);
}

Thread* begin_side_stream(ThreadKind kind) { return begin_stream(Exclusive(), kind, 0); }

Thread* current_thread(const void* frame) {
    if (!is_tracing()) return nullptr;
    if (local.thread == nullptr && !local.no_room) attach_thread();
    Thread* thread = local.thread;
    if (thread != nullptr && !make_ready(*thread, frame)) {
        if (thread->handlers == nullptr && !thread->ending) {
            const Exclusive section;
            thread->handlers = begin_stream(section, ThreadKind::handlers, 0);
        }
        thread = thread->handlers;
        if (thread != nullptr && !make_ready(*thread, frame)) thread = nullptr;
    }
    if (thread == nullptr) ++std::atomic_ref(store.header().process.lost_calls);
    return thread;
}

void abandon_open_calls() {
    if (local.thread == nullptr || !is_tracing()) return;
    for (Thread* thread : {local.thread, local.thread->handlers}) {
        if (thread == nullptr || thread->busy != 0 || thread->state().depth == 0) continue;
        thread->occupy(&thread);
        thread->abandon_calls(0);
        thread->vacate();
    }
}

void forget_sites(std::uint32_t module) {
    const Exclusive section;
    for (Thread* thread = threads.first; thread != nullptr; thread = thread->next) {
        for (SiteTotals& site : std::span(thread->slot->sites.data(), thread->state().site_count)) {
            if (site.module == module || module == every_module) site.key = 0;
        }
    }
}

void forget_unloaded_sites() { for_each_unloaded_module(forget_sites); }

const Thread* first_thread(const Exclusive& /*section*/) { return threads.first; }

void start_threads(const Exclusive& /*section*/, bool forked) {
    if (forked) {
        for (Thread* thread = threads.first; thread != nullptr; thread = thread->next) {
            disown_pages(thread->slot, journal::slot_stride);
        }
        threads.first = nullptr;
        threads.strangers = {};
        threads.slots = threads.ending = 0;
        local = {.unobserved = true};
    }
    if (!threads.has_exit_key) {
        threads.has_exit_key = pthread_key_create(&threads.exit_key, on_thread_exit) == 0;
    }
}

void retire_earlier_threads(const Exclusive& section) {
    const Ticks time = now();
    for (std::uint32_t index = 0; index < store.header().slot_count; ++index) {
        journal::Slot* slot = store.map_slot(section, index);
        if (slot == nullptr) continue;
        if (slot->state.end_time == 0) slot->state.end_time = time;
        retire(section, *slot);
        unmap_pages(slot, journal::slot_stride);
    }
}

bool append_all_threads(const Exclusive& section, journal::Appender& appender) {
    for (Thread* thread = threads.first; thread != nullptr; thread = thread->next) {
        if (!journal::emit_slot(*thread->slot, totals_buffer(section), appender)) return false;
    }
    return true;
}

std::int64_t settle_heap(journal::ThreadState& state) {
    journal::ProcessState& process = store.header().process;
    const std::int64_t change = std::exchange(state.heap_bytes, 0);
    const std::int64_t before = std::atomic_ref(process.heap_bytes).fetch_add(change);
    std::atomic_ref(process.heap_blocks) += std::exchange(state.heap_blocks, 0);
    const std::int64_t high = before + std::exchange(state.heap_high, 0);
    const std::atomic_ref peak(process.peak_heap_bytes);
    for (std::int64_t known = peak; known < high && !peak.compare_exchange_weak(known, high);) {
    }
    return before + change;
}

journal::TotalsBuffer& totals_buffer(const Exclusive& /*section*/) {
    static constinit journal::TotalsBuffer buffer{};
    return buffer;
}

}  // namespace trace_run::preload
