// Counts the messages that are no events, because tracing is paused or --delay has not passed. The
// next message of the channel tells the count, and the merge then knows which ones have a partner.
#pragma once

#include <atomic>
#include <cstdint>

#include "interpose/mpi/requests.hpp"
#include "preload/call.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::mpi {

struct Channel {
    std::uint32_t comm;
    std::uint32_t peer;
    std::uint32_t tag;
    bool is_send;
};

struct SkipCount {
    std::uint64_t key;
    std::int64_t messages;
    std::uint64_t first_request;  // those with lower numbers were posted before the first of them
};

inline constexpr unsigned skip_count_bits = 17;
inline constinit std::array<SkipCount, std::size_t{1} << skip_count_bits> skip_counts{};
inline constinit preload::Relaxed<bool> has_skipped;

// Never 0. Different channels agree in it about once in 2^62.
[[gnu::always_inline]] inline std::uint64_t key_of(const Channel& channel) {
    return (preload::spread(2 * std::uint64_t{channel.comm} + (channel.is_send ? 1 : 0), 63) ^
            (std::uint64_t{channel.peer} << 32 | channel.tag)) |
           std::uint64_t{1} << 63;
}

// Null if there is no room.
SkipCount* claim_skip_count(std::uint64_t key);

// Returns the count that it has raised, if there was room for one.
[[gnu::always_inline]] inline SkipCount* skip_message(const Channel& channel) {
    const std::uint64_t key = key_of(channel);
    SkipCount* count = &skip_counts[preload::spread(key, skip_count_bits)];
    if (std::atomic_ref(count->key).load(std::memory_order_relaxed) != key) [[unlikely]] {
        count = claim_skip_count(key);
        if (count == nullptr) return nullptr;
    }
    const std::int64_t before =
        threads_are_concurrent ? std::atomic_ref(count->messages)++ : count->messages++;
    if (before == 0) count->first_request = next_request_id;
    return count;
}

// For a message of a stopped call that is no event.
void skip_unless_over(const Channel& channel, bool is_paused_call);

// Before a message that is an event. `request` is the number of its request, or 0.
void add_skipped(preload::Thread& thread, const Channel& channel, std::uint64_t request);

// A receive in a pause is counted when it is posted, and is not tracked. This is all that is kept
// of it, in case it is cancelled.
struct SkippedReceive {
    std::uintptr_t handle;
    Channel channel;
};

inline constexpr unsigned skipped_receive_bits = 12;
inline constinit std::array<SkippedReceive, std::size_t{1} << skipped_receive_bits>
    skipped_receives{};

[[gnu::always_inline]] inline SkippedReceive& skipped_receive(std::uintptr_t handle) {
    return skipped_receives[preload::spread(handle, skipped_receive_bits)];
}

// Takes such a receive's count back, and tracks it like any other. Null if there is none.
Request* adopt_skipped_receive(std::uintptr_t handle, const void* variable);

}  // namespace trace_run::mpi

#pragma GCC visibility pop
