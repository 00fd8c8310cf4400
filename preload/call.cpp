// The unusual turns of a call: nested in another, long, or returning after it was given up.
#include "preload/call.hpp"

#include "preload/hooks.hpp"
#include "preload/modules.hpp"
#include "preload/threads.hpp"

namespace trace_run::preload {
namespace {

constexpr std::uint32_t kept_flags = journal::object::under_mpi_io | journal::object::inner;

// Takes the results of calls that return where there is no journal for them: in the child of a
// fork, above all. Any number of threads may scribble on it.
Thread& sink() {
    static constinit journal::Slot slot{};
    static constinit Thread thread{};
    thread.slot = &slot;
    return thread;
}

// For a thread that is not idle. May add flags to `object`.
Thread* admitting_thread(const void* frame, const Function& function, const void* caller,
                         std::uint32_t& object, Caller who) {
    Thread* thread = current_thread(frame);
    const bool is_mpi = function.api == journal::Api::mpi;
    const journal::ApiSet open = is_mpi ? gate.chosen : gate.apis;
    if (thread == nullptr || (open & journal::bit(function.api)) == 0) return nullptr;
    const Inside inside = visibility(*thread);
    // What MPI does on a GPU for the program is worth seeing.
    if (inside == Inside::all || is_program_code(caller) || function.api == journal::Api::cuda ||
        (inside == Inside::program && who == Caller::program && !arch::called_by_name(caller))) {
        if (is_mpi && is_paused()) object |= journal::object::inner;
        return thread;
    }
    if (inside != Inside::file_io || function.api != journal::Api::io) return nullptr;
    object |= journal::object::under_mpi_io;
    return thread;
}

}  // namespace

Inside visibility(const Thread& thread) {
    const journal::ThreadState& state = thread.state();
    if (state.depth != 0) return static_cast<Inside>(state.calls[state.depth - 1].inside);
    return thread.kind == journal::ThreadKind::library ? Inside::program : Inside::all;
}

Call::Admission Call::admit(const void* frame, const Function& function, const void* caller,
                            std::uint32_t object, Caller who) {
    Thread* thread = idle_thread(function.api);
    if (thread == nullptr) thread = admitting_thread(frame, function, caller, object, who);
    if (thread == nullptr) return {};
    thread->occupy(frame);
    const SiteTotals* site = thread->find_or_add_site(function, caller, object);
    if (site == nullptr) {
        thread->vacate();
        return {};
    }
    const std::uint32_t depth = thread->state().depth;
    open(*thread, *site, depth, frame, function.inside);
    return {thread, depth, object};
}

void Call::date_poll(Thread& thread, const void* frame, Ticks end) {
    journal::ThreadState& state = thread.state();
    if (thread.pid != gate.pid || !is_outermost_and_alone(state, frame)) return;
    const Ticks start = state.calls[0].start = thread.poll_pace.likely_start(end);
    const Ticks untimed = thread.poll_pace.skipped_ticks(start);
    thread.slot->sites[state.calls[0].site].ticks += untimed;
    thread.poll_pace.review(end);
    thread.poll_pace.reset();
    if (state.polls.count == 0) return;
    state.polls.in_calls += untimed;
    state.polls.end = std::max(state.polls.end, start);
}

void Call::stop_unusually() {
    const auto frame = reinterpret_cast<std::uintptr_t>(frame_);
    if (thread_->state().depth != depth_ + 1 || thread_->state().calls[depth_].frame != frame)
        reopen();
    const journal::OpenCall& call = thread_->state().calls[depth_];
    site_ = &thread_->slot->sites[call.site];
    start_ = std::min(call.start, end_);
    // It was long, or its site was last called at another stack depth.
    const bool is_long = duration() >= gate.long_call;
    if (is_long || thread_->stack_marks[call.site] != static_cast<std::uint32_t>(frame))
        site_ = find_path(*thread_, is_long);
    is_plain_ = depth_ == 0 && call.announced == 0 && thread_->pid != 0;
}

void Call::reopen() {
    Thread& thread = *thread_;
    // A context that the program switches may come back on another thread.
    const bool is_own = thread.pid == gate.pid && local.thread != nullptr &&
                        (&thread == local.thread || &thread == local.thread->handlers);
    const auto frame = reinterpret_cast<std::uintptr_t>(frame_);
    journal::ThreadState& state = thread.state();
    if (is_own && state.depth > depth_ && state.calls[depth_].frame == frame)
        return thread.abandon_calls(depth_ + 1);
    // It was counted when it was given up. What it did is recorded as a call that takes no time.
    SiteTotals* site = is_own && state.depth < journal::max_open_calls
                           ? thread.site(*function_, caller_, object_)
                           : nullptr;
    if (site == nullptr) {
        thread.vacate();
        thread_ = &sink();
        depth_ = 0;
        return;
    }
    if (site->calls != 0 && site->timed_calls != 0) {
        --site->calls;
        --site->timed_calls;
    }
    state.calls[state.depth] = {.start = now(), .frame = frame, .site = site->index};
    depth_ = state.depth++;
}

void Call::count_bytes_for(const Function& function, const void* caller, std::uint32_t object,
                           std::uint64_t out, std::uint64_t in) {
    if (thread_->pid == 0) return;
    if (SiteTotals* starter = thread_->site(function, caller, object)) {
        if (&function == function_) share_path(*starter);
        starter->bytes_out += out;
        starter->bytes_in += in;
    }
    site_ = &thread_->slot->sites[thread_->state().calls[depth_].site];
}

void Call::count_bytes_for(std::uint32_t object, std::uint64_t out, std::uint64_t in) {
    count_bytes_for(*function_, caller_, object | (object_ & kept_flags), out, in);
}

void Call::change_object(std::uint32_t object) {
    if (thread_->pid == 0) return;
    SiteTotals* site = thread_->site(*function_, caller_, object | (object_ & kept_flags));
    journal::OpenCall& open = thread_->state().calls[depth_];
    if (site != nullptr) {
        share_path(*site);
        open.site = site->index;
    }
    site_ = &thread_->slot->sites[open.site];
}

void Call::insist() {
    if ((object_ & journal::object::inner) == 0 || thread_->pid == 0) return;
    object_ &= ~journal::object::inner;
    change_object(object_);
    is_event_ = gate.events && site_->described_in != SiteTotals::filtered;
}

void Call::share_path(SiteTotals& other) const {
    auto& sites = thread_->slot->sites;
    const std::uint32_t path = sites[thread_->state().calls[depth_].site].path;
    if (path != 0) thread_->set_path(other, sites[path - 1]);
}

SiteTotals* find_path(Thread& thread, bool afresh) {
    if (thread.pid == 0) return thread.slot->sites.data();
    const journal::OpenCall& open = thread.state().calls[thread.state().depth - 1];
    if ((thread.slot->sites[open.site].object & journal::object::inner) == 0)
        run_hooks(&Hooks::path_wanted, thread, afresh);
    thread.stack_marks[open.site] = static_cast<std::uint32_t>(open.frame);
    return &thread.slot->sites[open.site];
}

bool Call::is_event_after_all(const Thread& thread, Ticks start, Ticks end) {
    return thread.pid != 0 && review_recording(start, end);
}

void Call::write_unusual(Thread& thread, std::uint32_t depth, Ticks start, Ticks end) {
    if (thread.pid == 0) return;
    thread.catch_up(depth);
    const journal::OpenCall& open = thread.state().calls[depth];
    SiteTotals& site = thread.slot->sites[open.site];
    if (open.announced != 0) {
        // The call may have a better path by now than its Enter had.
        if (thread.has_room(site)) thread.put(journal::event::Leave{thread.advance_to(end), true});
    } else if (thread.has_room(site)) {
        const Ticks gap = thread.advance_to(start);
        thread.put(journal::event::Call{site.index, gap, thread.advance_to(end)});
    }
}

}  // namespace trace_run::preload
