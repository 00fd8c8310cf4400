// Each thread's stack of open regions: those that the program names, its compiled functions and
// its script's. A region is never folded, and calls within it take their usual quick way.
//
// These are in line so that a recorder's entry point is one function. Whatever a program does with
// them, the stream gets balanced records.
#pragma once

#include "preload/counting.hpp"
#include "preload/pause.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::regions {

using journal::SiteTotals;
using preload::Function;
using preload::gate;
using preload::Thread;
using preload::Ticks;

struct Open {
    const Function* function;
    const void* place;  // its site's address; for a compiled function, also its identity
    Ticks start;        // 0 if it began in a pause
    std::uint32_t site;
    std::uint32_t totals_number;  // sites are numbered anew when this changes
    bool is_announced;            // the stream has its RegionEnter
    bool is_filtered;
};

// Lives in zeroed pages, of which most threads touch one.
struct Stack {
    // Deeper regions are part of the one around them.
    static constexpr std::uint32_t capacity = 1U << 16;

    std::uint32_t depth;
    std::uint32_t excess;   // open regions that did not fit
    std::uint32_t waiting;  // the innermost so many began while no events were recorded
    std::array<Open, capacity> open;
};

// Null if the API is not recorded on this thread. The thread is not busy.
Thread* thread_after_all(journal::Api api, const void* frame);

[[gnu::always_inline]] inline Thread* recording_thread(journal::Api api, const void* frame) {
    Thread* thread = preload::idle_thread(api);
    if (thread != nullptr && thread->regions != nullptr) [[likely]]
        return thread;
    return preload::may_trace(api) || preload::is_paused() ? thread_after_all(api, frame) : nullptr;
}

inline Stack& stack_of(const Thread& thread) { return *static_cast<Stack*>(thread.regions); }

// The unusual turns (regions.cpp). The thread is busy.
void announce_waiting(Thread& thread);
void end_unusually(Thread& thread);
void end_crossed(Thread& thread, std::uint32_t level);

// Whether a record may follow without anything having to be written first.
[[gnu::always_inline]] inline bool is_caught_up(const Thread& thread, Ticks time) {
    return time < gate.events_until &&
           (stack_of(thread).waiting | thread.state().depth | thread.state().polls.count) == 0;
}

// `is_filtered()` is asked when the site is new. The thread is busy at `frame`.
template <class IsFiltered>
[[gnu::always_inline]] inline void push(Thread& thread, const Function& function, const void* place,
                                        const void* frame, IsFiltered is_filtered) {
    Stack& stack = stack_of(thread);
    SiteTotals* site = stack.depth < Stack::capacity && stack.excess == 0
                           ? thread.site(function, place, 0)
                           : nullptr;
    if (site == nullptr) [[unlikely]] {
        ++stack.excess;
        return;
    }
    if (site->described_in == 0 && is_filtered()) [[unlikely]]
        site->described_in = SiteTotals::filtered;
    // Functions nest by themselves, but a region is shown under the stack that began it.
    const auto mark = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(frame));
    if (function.role == journal::Role::region && thread.stack_marks[site->index] != mark)
        [[unlikely]]
        site = preload::with_path(thread, *site, frame, false);
    Open& open = stack.open[stack.depth++];
    open = {&function,
            place,
            0,
            site->index,
            thread.state().totals_number,
            false,
            site->described_in == SiteTotals::filtered};
    if (!preload::is_paused()) [[likely]] {
        open.start = preload::now();
        if (is_caught_up(thread, open.start) && thread.has_room(*site)) [[likely]] {
            open.is_announced = true;
            return thread.put_maybe_short<journal::event::RegionEnter>(
                site->index, thread.advance_to(open.start));
        }
    }
    ++stack.waiting;
    if (open.start != 0) announce_waiting(thread);
}

[[gnu::always_inline]] inline void count(SiteTotals& site, Ticks start, Ticks end) {
    ++site.calls;
    ++site.events;
    preload::add_time(site, end - std::min(start, end));
}

// Ends the innermost region. The thread is busy.
[[gnu::always_inline]] inline void pop(Thread& thread) {
    Stack& stack = stack_of(thread);
    const Open& open = stack.open[stack.depth - 1];
    if (open.is_announced && open.totals_number == thread.state().totals_number) [[likely]] {
        const Ticks time = preload::now();
        if (is_caught_up(thread, time) && thread.has_room()) [[likely]] {
            thread.put_maybe_short<journal::event::RegionLeave>(thread.advance_to(time));
            count(thread.slot->sites[open.site], open.start, time);
            --stack.depth;
            return;
        }
    }
    end_unusually(thread);
}

// Begins a region whose filter is decided by its name. `place` is the return address of the call
// that asks for it, or null.
[[gnu::always_inline]] inline void begin(const preload::NamedFunction& function,
                                         const void* place) {
    const void* frame = &place;
    Thread* thread = recording_thread(function.api, frame);
    if (thread == nullptr) return;
    thread->occupy(frame);
    push(*thread, function, place, frame, [] { return false; });
    thread->vacate();
}

// Ends the innermost region for which `matches(open)` holds. False if there is none.
template <class Matches>
[[gnu::always_inline]] inline bool end(journal::Api api, Matches matches) {
    Thread* thread = recording_thread(api, &api);
    if (thread == nullptr) return true;
    thread->occupy(&api);
    Stack& stack = stack_of(*thread);
    std::uint32_t level = stack.depth;
    if (stack.excess != 0) [[unlikely]] {
        --stack.excess;
        level = 1;
    } else if (level != 0 && matches(stack.open[level - 1])) [[likely]] {
        pop(*thread);
    } else {
        while (level != 0 && !matches(stack.open[level - 1])) --level;
        if (level != 0) end_crossed(*thread, level - 1);
    }
    thread->vacate();
    return level != 0;
}

[[gnu::always_inline]] inline bool end(const Function& function) {
    return end(function.api, [&](const Open& open) { return open.function == &function; });
}

// Tells the user of a mistake, once for each name and only for the first few.
void warn(std::string_view before, std::string_view name, std::string_view after);

}  // namespace trace_run::regions

#pragma GCC visibility pop
