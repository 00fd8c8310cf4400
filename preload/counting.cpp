#include "preload/counting.hpp"

#include "preload/modules.hpp"
#include "preload/threads.hpp"

namespace trace_run::preload {
namespace {

// What the clock shows for doing nothing, which is as much as a quick call takes.
Ticks cost_of_timing() {
    static constinit Relaxed<Ticks> known;
    if (known == 0) {
        Ticks least = ~Ticks{0};
        for (int trial = 0; trial < 32; ++trial) {
            const Ticks start = now();
            least = std::min(least, now() - start);
        }
        known = least + 1;
    }
    return known - 1;
}

}  // namespace

void take_back(Thread& thread, const Function& function, const void* caller, std::uint32_t object,
               std::uint64_t calls, std::uint64_t bytes_out, std::uint64_t bytes_in) {
    thread.occupy(&calls);
    SiteTotals* site = thread.site(function, caller, object);
    if (site != nullptr && site->calls >= calls && site->bytes_out >= bytes_out &&
        site->bytes_in >= bytes_in) {
        site->calls -= calls;
        site->bytes_out -= bytes_out;
        site->bytes_in -= bytes_in;
    }
    thread.vacate();
}

Admitted admit(const Function& function, const void* caller, const void* frame) {
    if (Thread* idle = idle_thread(function.api)) return {idle, false};
    Thread* thread = may_trace(function.api) ? current_thread(frame) : nullptr;
    if (thread == nullptr || (gate.apis & journal::bit(function.api)) == 0) return {};
    return {thread, visibility(*thread) != Inside::all && !is_program_code(caller)};
}

SiteTotals* with_path(Thread& thread, SiteTotals& site, const void* frame, bool afresh) {
    journal::ThreadState& state = thread.state();
    if (state.depth == journal::max_open_calls) return &site;
    state.calls[state.depth] = {
        .start = now(), .frame = reinterpret_cast<std::uintptr_t>(frame), .site = site.index};
    fence();
    ++state.depth;
    SiteTotals* moved = find_path(thread, afresh);
    --state.depth;
    return moved;
}

SiteTotals* counting_site(Thread& thread, const Function& function, const void* caller,
                          const void* frame) {
    constexpr std::uint64_t timed_calls_per_stack = 32;
    SiteTotals* site = thread.site(function, caller, 0);
    const bool is_due = site != nullptr && site->timed_calls % timed_calls_per_stack == 0 &&
                        sample_weight(site->calls) != 0;
    return is_due ? with_path(thread, *site, frame) : site;
}

void count_timed(SiteTotals& site, Ticks duration, std::uint32_t weight) {
    ++site.calls;
    if (weight == 0) return;
    // The counters of two cores may differ by a little.
    if (static_cast<std::int64_t>(duration) < 0) duration = 0;
    duration -= std::min(duration, cost_of_timing());
    add_time(site, duration);
    // A call in which the thread lost its core says nothing about the others.
    site.ticks += (weight - 1) * std::min(duration, 32 * gate.short_call);
}

}  // namespace trace_run::preload
