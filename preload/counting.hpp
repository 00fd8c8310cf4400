// Calls that take less time than reading the clock does. All are counted, and a few are timed.
//
//     if (is_counted(api) && count_quietly(function, caller)) return real(...);
//     ...the slow way: admit, time the real function, count_timed.
#pragma once

#include "preload/call.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::preload {

// A thread times so many calls at each site, and then one in so many.
inline constexpr std::uint32_t sampling_interval = 128;

// How many calls the one after `calls` earlier ones stands for; 0 if it is not in the sample.
// Multiples of the golden ratio are evenly spread, yet fall in step with no loop of the program.
constexpr std::uint32_t sample_weight(std::uint64_t calls) {
    // One more than promised, so that the slow way sees the sampling begin.
    if (calls <= sampling_interval) return 1;
    const std::uint32_t phase = static_cast<std::uint32_t>(calls) * 0x9e3779b9U;
    return phase <= UINT32_MAX / sampling_interval ? sampling_interval : 0;
}

// Ends the work of a thread that is busy, and returns it if the call is now counted.
[[gnu::always_inline]] inline Thread* count_unless_sampled(Thread& thread, SiteTotals* site,
                                                           std::uint64_t bytes_out,
                                                           std::uint64_t bytes_in) {
    if (site == nullptr || sample_weight(site->calls) != 0) [[unlikely]] {
        thread.vacate();
        return nullptr;
    }
    ++site->calls;
    site->bytes_out += bytes_out;
    site->bytes_in += bytes_in;
    thread.vacate();
    return &thread;
}

// Whether the API is recorded, and its short calls are folded.
[[gnu::always_inline]] inline bool is_counted(journal::Api api) {
    const journal::ApiSet needed = journal::bit(api) | Gate::folds;
    return (gate.apis & needed) == needed;
}

// Counts a call that is about to be made, and returns the calling thread. Null, with nothing
// counted, if the call has to go the slow way. Only if is_counted.
[[gnu::always_inline]] inline Thread* count_quietly(const Function& function, const void* caller,
                                                    std::uint64_t bytes_out = 0,
                                                    std::uint64_t bytes_in = 0) {
    Thread* thread = idle_thread();
    if (thread == nullptr) [[unlikely]]
        return nullptr;
    thread->occupy(__builtin_dwarf_cfa());
    return count_unless_sampled(*thread, thread->known_site(function, caller), bytes_out, bytes_in);
}

// Undoes part of what count_quietly did, when the call turns out otherwise.
void take_back(Thread& thread, const Function& function, const void* caller, std::uint32_t object,
               std::uint64_t calls, std::uint64_t bytes_out, std::uint64_t bytes_in);

struct Admitted {
    Thread* thread = nullptr;  // null if the API is not being recorded on this thread
    bool is_inner = false;     // another traced call is making this one for its own use
};

// `frame` is an address in the wrapper's stack frame.
Admitted admit(const Function& function, const void* caller, const void* frame);

// Takes a stack for a call that is only counted, on a thread that is busy at `frame`. Returns the
// site, which may have moved.
SiteTotals* with_path(Thread& thread, SiteTotals& site, const void* frame, bool afresh = true);

// The site of a call that is being counted the slow way; null if there is no room. Now and then
// this takes a stack, for the calls until the next one. The thread is busy at `frame`.
SiteTotals* counting_site(Thread& thread, const Function& function, const void* caller,
                          const void* frame);

// Counts a call that took `duration`, as `weight` of them in the site's time. The thread is busy.
void count_timed(SiteTotals& site, Ticks duration, std::uint32_t weight);

// Writes a record that belongs to no call, and that `make` makes from its gap. Says whether events
// are being recorded.
template <class Make>
bool write_moment(Thread& thread, Ticks time, Make make) {
    thread.occupy(&time);
    bool written = review_recording(time, time);
    if (written) {
        thread.catch_up(thread.state().depth);
        written = thread.has_room();
    }
    if (written) thread.put(make(thread.advance_to(time)));
    thread.vacate();
    return written;
}

}  // namespace trace_run::preload

#pragma GCC visibility pop
