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

// What tells one call of a compiled function from another.
struct Activation {
    const void* frame;      // of the hook
    const void* caller;     // the same for a function and those in line within it
    const void* hook_call;  // differs for each of those
};

struct Open {
    const Function* function;
    const void* place;  // its site's address; for a compiled function, also its identity
    Ticks start;        // 0 if it began in a pause
    Ticks unpaused_start;
    Activation activation;
    std::uint32_t site;
    std::uint32_t totals_number;  // sites are numbered anew when this changes
    bool is_announced;            // the stream has its RegionEnter
    bool is_filtered;
    bool is_recursion;  // its time is that of an outer one from the same site
    bool is_inherited;  // it is the parent process's, and here only so that it can end
};

// Lives in zeroed pages, of which most threads touch one.
struct Stack {
    // Deeper regions are part of the one around them.
    static constexpr std::uint32_t capacity = 1U << 16;

    std::uint32_t depth;
    std::uint32_t excess;   // open regions that did not fit
    std::uint32_t waiting;  // the innermost so many began while no events were recorded
    std::array<Open, capacity> open;
    // For each site that is open: its `totals_number`, plus one.
    std::array<std::uint32_t, journal::site_capacity> active;

    // Given an index, GCC works the address out again for each field.
    Open& at(std::uint32_t level) { return *(open.data() + level); }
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
[[gnu::always_inline]] inline bool is_caught_up(const Thread& thread, const Stack& stack,
                                                Ticks time) {
    return preload::is_usual(time < gate.events_until) &&
           preload::is_usual((stack.waiting | thread.state().depth | thread.state().polls.count) ==
                             0);
}

// `is_filtered()` is asked when the site is new. The thread is busy at the activation's frame.
template <class IsFiltered>
[[gnu::always_inline]] inline void push(Thread& thread, const Function& function, const void* place,
                                        const Activation& activation, IsFiltered is_filtered) {
    const void* frame = activation.frame;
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
    Open& open = stack.at(stack.depth++);
    const std::uint32_t table = thread.state().totals_number;
    open.function = &function;
    open.place = place;
    open.start = 0;
    if (function.role == journal::Role::compiled_function) open.activation = activation;
    open.site = site->index;
    open.totals_number = table;
    open.is_announced = open.is_inherited = false;
    open.is_filtered = site->described_in == SiteTotals::filtered;
    open.is_recursion = std::exchange(stack.active[site->index], table + 1) == table + 1;
    if (!preload::is_paused()) [[likely]] {
        const Ticks time = open.start = preload::now();
        open.unpaused_start = time - gate.paused_ticks;
        if (is_caught_up(thread, stack, time) && thread.has_room(*site)) [[likely]] {
            open.is_announced = true;
            return thread.put_maybe_short<journal::event::RegionEnter>(site->index,
                                                                       thread.advance_to(time));
        }
    }
    if (open.start == 0) open.unpaused_start = preload::unpaused(0);
    ++stack.waiting;
    if (open.start != 0) announce_waiting(thread);
}

[[gnu::always_inline]] inline void count(Stack& stack, const Open& open, SiteTotals& site,
                                         Ticks end) {
    const Ticks duration =
        std::max(preload::unpaused(end), open.unpaused_start) - open.unpaused_start;
    ++site.calls;
    ++site.events;
    preload::add_time(site, duration);
    if (open.is_recursion) {
        site.ticks -= duration;
    } else {
        stack.active[site.index] = 0;
    }
}

// Ends the innermost region. The thread is busy.
[[gnu::always_inline]] inline void pop(Thread& thread) {
    Stack& stack = stack_of(thread);
    const Open& open = stack.at(stack.depth - 1);
    if (open.is_announced && open.totals_number == thread.state().totals_number) [[likely]] {
        const Ticks time = preload::now();
        if (is_caught_up(thread, stack, time) && thread.has_room()) [[likely]] {
            thread.put_maybe_short<journal::event::RegionLeave>(thread.advance_to(time));
            count(stack, open, thread.site_at(open.site), time);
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
    const void* frame = preload::own_frame();
    Thread* thread = recording_thread(function.api, frame);
    if (thread == nullptr) return;
    thread->occupy(frame);
    push(*thread, function, place, {frame}, [] { return false; });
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
    } else if (level != 0 && matches(stack.at(level - 1))) [[likely]] {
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
