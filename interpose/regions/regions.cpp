#include "interpose/regions/regions.hpp"

#include "interpose/regions/names.hpp"
#include "journal/text.hpp"
#include "preload/hooks.hpp"
#include "preload/process.hpp"
#include "preload/threads.hpp"

namespace trace_run::regions {
namespace {

using journal::Role;

// Unlike the Thread, this stays with the thread in a forked child.
[[gnu::tls_model("initial-exec")]] constinit thread_local Stack* own_stack = nullptr;

// Null if there is no room.
SiteTotals* site_of(Thread& thread, Open& open) {
    if (open.totals_number == thread.state().totals_number) return &thread.slot->sites[open.site];
    SiteTotals* site = thread.site(*open.function, open.place, 0);
    if (site == nullptr) return nullptr;
    if (open.is_filtered) site->described_in = SiteTotals::filtered;
    open.site = site->index;
    open.totals_number = thread.state().totals_number;
    return site;
}

// Takes the innermost region off the stream and the stack, without counting it.
void take_off(Thread& thread, Ticks time) {
    Stack& stack = stack_of(thread);
    const Open& open = stack.open[--stack.depth];
    if (stack.waiting != 0) --stack.waiting;
    if (!open.is_announced) return;
    if (gate.events) thread.catch_up(thread.state().depth);
    if (thread.has_room()) thread.put(journal::event::RegionLeave{thread.advance_to(time)});
}

void end_all(Thread& thread) {
    if (thread.regions == nullptr || thread.busy != 0) return;
    Stack& stack = stack_of(thread);
    thread.occupy(&stack);
    for (stack.excess = 0; stack.depth != 0; end_unusually(thread)) {
        const Open& open = stack.open[stack.depth - 1];
        if (open.function->role == Role::region && !open.is_inherited) {
            warn("the region ", open.function->name, " was never ended, and ends with its thread");
        }
    }
    thread.vacate();
}

// A forked child may end the regions that were open, but they count for its parent.
void adopt_stack(Thread& thread) {
    if (own_stack != nullptr) thread.regions = own_stack;
    if (thread.regions == nullptr) return;
    Stack& stack = stack_of(thread);
    if (own_stack == nullptr) stack.depth = stack.excess = 0;
    own_stack = &stack;
    stack.waiting = 0;
    // Most threads have touched none of these pages, and need not now.
    for (std::uint32_t& table : stack.active) {
        if (table != 0) table = 0;
    }
    for (Open& open : std::span(stack.open.data(), stack.depth)) {
        open.is_announced = false;
        open.is_filtered = open.is_inherited = true;
    }
}

void announce_on_own_thread() {
    const int anchor = 0;
    Thread* thread = own_stack != nullptr ? preload::current_thread(&anchor) : nullptr;
    if (thread == nullptr || thread->regions == nullptr) return;
    thread->occupy(&anchor);
    announce_waiting(*thread);
    thread->vacate();
}

TRACE_RUN_HOOKS regions_hooks{
    .thread_began = adopt_stack,
    .thread_ending = end_all,
    .resumed = announce_on_own_thread,
    .ending =
        [] {
            if (preload::local.thread != nullptr) end_all(*preload::local.thread);
        },
};

}  // namespace

Thread* thread_after_all(journal::Api api, const void* frame) {
    Thread* thread = preload::current_thread(frame);
    if (thread == nullptr || (gate.chosen & journal::bit(api)) == 0) return nullptr;
    if (thread->regions == nullptr) {
        thread->regions = preload::map_array<Stack>(1);
        if (thread == preload::local.thread) own_stack = static_cast<Stack*>(thread->regions);
    }
    return thread->regions != nullptr ? thread : nullptr;
}

void announce_waiting(Thread& thread) {
    Stack& stack = stack_of(thread);
    if (preload::is_paused() || stack.waiting == 0) return;
    // While events are off for good, this must not cost a look at the clock.
    if (!gate.events && gate.review_at == ~Ticks{0}) return;
    if (const Ticks time = preload::now(); !preload::review_recording(time, time)) return;
    const std::span waiting(&stack.open[stack.depth - stack.waiting], stack.waiting);
    stack.waiting = 0;
    for (Open& open : waiting) {
        if (open.is_filtered) continue;
        if (open.start == 0) open.start = preload::resumed_at();
        thread.catch_up(thread.state().depth);
        SiteTotals* site = site_of(thread, open);
        open.is_announced = site != nullptr && thread.has_room(*site);
        if (open.is_announced)
            thread.put(journal::event::RegionEnter{site->index, thread.advance_to(open.start)});
    }
}

void end_unusually(Thread& thread) {
    Stack& stack = stack_of(thread);
    Open& open = stack.open[stack.depth - 1];
    if (open.is_inherited) return take_off(thread, 0);
    if (open.start == 0 && preload::is_paused()) {
        if (!open.is_recursion && open.totals_number == thread.state().totals_number)
            stack.active[open.site] = 0;
        return take_off(thread, 0);
    }
    announce_waiting(thread);
    const Ticks time = preload::now();
    // So that --delay finds its end also in a thread that makes no calls.
    if (time >= gate.review_at) preload::review_recording(time, time);
    if (SiteTotals* site = site_of(thread, open)) count(stack, open, *site, time);
    take_off(thread, time);
}

// What lies within the region goes on after it, in a second piece. Only when a function returns
// are the functions within it over: the program has jumped out of them.
void end_crossed(Thread& thread, std::uint32_t level) {
    Stack& stack = stack_of(thread);
    const Function& ended = *stack.open[level].function;
    const auto goes_on = [&](const Open& open) {
        return ended.role == Role::region || open.function->role != ended.role;
    };
    const std::uint32_t depth = stack.depth;
    announce_waiting(thread);
    while (stack.depth > level + 1) {
        const Open& inner = stack.open[stack.depth - 1];
        if (ended.role == Role::region && inner.function->role == Role::region) {
            warn("the region ", ended.name,
                 " ended while one that began within it was open, which is shown in two pieces");
        }
        goes_on(inner) ? take_off(thread, preload::now()) : end_unusually(thread);
    }
    end_unusually(thread);
    for (Open inner : std::span(&stack.open[level + 1], depth - level - 1)) {
        if (!goes_on(inner)) continue;
        inner.is_announced = false;
        stack.open[stack.depth++] = inner;
        ++stack.waiting;
    }
    announce_waiting(thread);
}

void warn(std::string_view before, std::string_view name, std::string_view after) {
    static constinit std::array<preload::Relaxed<std::uint64_t>, 8> said{};
    const std::uint64_t key = journal::hash_text(name, journal::hash_text(after) + gate.pid) | 1;
    const auto is_free_or_this = [&](std::uint64_t other) { return other == 0 || other == key; };
    auto* entry = std::find_if(said.begin(), said.end(), is_free_or_this);
    if (entry == said.end() || *entry == key) return;
    const preload::Exclusive section;
    *entry = key;
    static constinit journal::FixedText<2 * longest_name> text;
    text.clear() << before << "\"" << journal::take_front(name, longest_name) << "\"" << after;
    preload::leave_note(text.view());
}

}  // namespace trace_run::regions
