// The few words that every wrapper reads: one set for the process, one for each thread.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "journal/arch.hpp"
#include "journal/definitions.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::preload {

using journal::Ticks;

struct Thread;

// A word that threads share, where the order of their accesses does not matter.
template <class Value>
class Relaxed {
public:
    operator Value() const { return value_.load(std::memory_order_relaxed); }
    Relaxed& operator=(Value value) {
        value_.store(value, std::memory_order_relaxed);
        return *this;
    }

private:
    std::atomic<Value> value_{};
};

// A wrapper's three objects each begin a page: ThreadState, Gate and Thread. Intel's cores hold up
// a load after a store to the same offset in another page, so the second and third start further
// in.
template <std::size_t place>
using Stagger = std::array<std::byte, place * 768>;

// The kernel zeroes this page in a forked child, however it was forked. Zero means "not started",
// so the child can never write into its parent's journal.
struct alignas(arch::max_page_size) Gate {
    static constexpr journal::ApiSet started = 1U << 31;  // `apis` is final
    static constexpr journal::ApiSet tracing = 1U << 30;  // the process has a journal
    static constexpr journal::ApiSet paused = 1U << 29;   // and `apis` lacks most of `chosen`
    static constexpr journal::ApiSet folds = 1U << 28;    // not `every_call`

    Stagger<1> stagger{};
    Relaxed<journal::ApiSet> apis;
    Relaxed<journal::ApiSet> chosen;  // what is recorded when tracing is not paused
    Relaxed<bool> events;
    bool use_counter = false;
    bool every_call = false;
    Relaxed<Ticks> review_at;     // when to think again about `events`
    Relaxed<Ticks> events_until;  // both in one word: `review_at` if `events`, and else 0
    Ticks short_call = 0;         // calls below this may be folded
    Ticks long_call = 0;          // calls from this on get their call path
    Ticks poll_gap = 0;           // a longer pause ends a run of polls
    Ticks dense_poll_period = 0;  // polls that come quicker need not all be timed
    Relaxed<Ticks> paused_at;     // when the latest pause began
    Relaxed<Ticks> paused_ticks;  // of the pauses that are over
    std::uint32_t pid = 0;
    bool is_aside = false;
    alignas(64) std::atomic<std::uint32_t> lock{0};
};

struct Local {
    Thread* usual = nullptr;  // `thread`, unless its calls need a closer look
    Thread* thread = nullptr;
    std::uint32_t stream = 0;     // if its creator has chosen the number
    std::uint32_t io_parent = 0;  // the MPI-IO handle whose call it is in
    journal::ThreadKind kind = journal::ThreadKind::orphan;
    bool unobserved = false;   // its calls are the tracer's own, as in an Exclusive section
    std::uint8_t vforked = 0;  // unless 0, it has called vfork, and this may be the child
    bool no_room = false;      // the live file had no slot for it
};

inline constinit Gate gate;
inline constinit thread_local Local local __attribute__((tls_model("initial-exec")));

[[gnu::always_inline]] inline bool is_paused() { return (gate.apis & Gate::paused) != 0; }

// [[likely]] does not reach the parts of a condition.
[[gnu::always_inline]] inline bool is_usual(bool condition) {
    return __builtin_expect(condition ? 1 : 0, 1) != 0;
}

std::uint64_t monotonic_ns();

[[gnu::always_inline]] inline Ticks now() {
    if (gate.use_counter) [[likely]]
        return arch::read_counter();
    return monotonic_ns();
}

// Orders memory accesses as a signal handler on this thread, or a reader after a kill, sees them.
[[gnu::always_inline]] inline void fence() { std::atomic_signal_fence(std::memory_order_seq_cst); }

}  // namespace trace_run::preload

#pragma GCC visibility pop
