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

}  // namespace

Inside visibility(const Thread& thread) {
    const journal::ThreadState& state = thread.state();
    if (state.depth != 0) return static_cast<Inside>(state.calls[state.depth - 1].inside);
    return thread.kind == journal::ThreadKind::library ? Inside::program : Inside::all;
}

Call::Admission Call::admit(const Function& function, const void* caller, const void* frame,
                            Caller who) {
    Thread* thread = current_thread(frame);
    const journal::ApiSet open = function.api == journal::Api::mpi ? gate.chosen : gate.apis;
    if (thread == nullptr || (open & journal::bit(function.api)) == 0) return {};
    const Inside inside = visibility(*thread);
    // What MPI does on a GPU for the program is worth seeing.
    if (inside == Inside::all || is_program_code(caller) || function.api == journal::Api::cuda ||
        (inside == Inside::program && who == Caller::program && !arch::called_by_name(caller))) {
        return {thread,
                is_paused() && function.api == journal::Api::mpi ? journal::object::inner : 0};
    }
    if (inside == Inside::file_io && function.api == journal::Api::io) {
        return {thread, journal::object::under_mpi_io};
    }
    return {};
}

Call::Reopened Call::reopen(Thread& thread, const Anchor& anchor, std::uint32_t depth) {
    // A context that the program switches may come back on another thread.
    const bool is_own = thread.pid == gate.pid && local.thread != nullptr &&
                        (&thread == local.thread || &thread == local.thread->handlers);
    const auto frame = reinterpret_cast<std::uintptr_t>(&anchor);
    journal::ThreadState& state = thread.state();
    if (is_own && state.depth > depth && state.calls[depth].frame == frame) {
        thread.abandon_calls(depth + 1);
        return {&thread, depth};
    }
    // It was counted when it was given up. What it did is recorded as a call that takes no time.
    SiteTotals* site = is_own && state.depth < journal::max_open_calls
                           ? thread.site(*anchor.function, anchor.caller, anchor.object)
                           : nullptr;
    if (site == nullptr) {
        thread.vacate();
        return {&sink(), 0};
    }
    if (site->calls != 0 && site->timed_calls != 0) {
        --site->calls;
        --site->timed_calls;
    }
    state.calls[state.depth] = {.start = now(), .frame = frame, .site = site->index};
    return {&thread, state.depth++};
}

void Call::count_bytes_for(const Function& function, const void* caller, std::uint32_t object,
                           std::uint64_t out, std::uint64_t in) {
    if (thread_->pid == 0) return;
    if (SiteTotals* starter = thread_->site(function, caller, object)) {
        if (&function == anchor_.function) share_path(*starter);
        starter->bytes_out += out;
        starter->bytes_in += in;
    }
    site_ = &thread_->slot->sites[thread_->state().calls[depth_].site];
}

void Call::count_bytes_for(std::uint32_t object, std::uint64_t out, std::uint64_t in) {
    count_bytes_for(*anchor_.function, anchor_.caller, object | (anchor_.object & kept_flags), out,
                    in);
}

void Call::change_object(std::uint32_t object) {
    if (thread_->pid == 0) return;
    SiteTotals* site =
        thread_->site(*anchor_.function, anchor_.caller, object | (anchor_.object & kept_flags));
    journal::OpenCall& open = thread_->state().calls[depth_];
    if (site != nullptr) {
        share_path(*site);
        open.site = site->index;
    }
    site_ = &thread_->slot->sites[open.site];
}

void Call::insist() {
    if ((anchor_.object & journal::object::inner) == 0 || thread_->pid == 0) return;
    anchor_.object &= ~journal::object::inner;
    change_object(anchor_.object);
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
