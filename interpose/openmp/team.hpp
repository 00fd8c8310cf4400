// What the threads of a parallel region share. The primary thread keeps one for each level of
// nesting, and changes only what differs from the last region, so that in a loop of regions the
// workers find it in their caches.
#pragma once

#include <array>
#include <atomic>

#include "preload/thread.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::openmp {

struct Runtime;

template <class Value>
[[gnu::always_inline]] inline void update(Value& shared, Value value) {
    if (shared != value) shared = value;
}

// A barrier is an event on all threads or on none. Each thread that wants it kept writes the
// barrier's ballot here before it arrives, and all read that afterwards.
using Vote = preload::Relaxed<std::uint32_t>;

// Lives in zeroed pages that are never given back.
struct Team {
    static constexpr std::size_t most_threads = 4096;

    // For libgomp, which is handed this in place of the body's data, and may read its first word.
    std::uintptr_t first_word;
    void (*body)(void*);
    void* data;
    const Runtime* runtime;
    // 0 unless it is sure. Asking libgomp would cost each worker a miss in its cache.
    std::uint32_t expected_size;

    journal::openmp::Construct shared_work;  // `parallel` unless GCC has combined it with one
    const void* address;
    preload::Extent runtime_code;
    const preload::Thread* primary;
    std::uint32_t primary_stream;
    std::uint32_t level;
    std::uint32_t pool;  // as in the journal
    // The path that opened the region, among the primary thread's sites.
    std::uint32_t opener;  // plus one
    std::uint32_t opener_table;
    bool is_shown;  // events were being recorded when it was opened

    // libgomp ends the threads that a smaller team leaves over, and those of a nested one. So a
    // team that is larger than the last has new members, and gets the next epoch.
    bool ends_spare_threads;
    std::uint32_t epoch;
    std::uint32_t kept_threads;

    // For OMPT: the return address by which the runtime knows the region, and the word that it
    // would have given the program's own tool.
    const void* return_address;
    const void* found_address;  // on the stack, if that is null
    std::uint64_t guest_data;

    alignas(64) Vote region_vote;
    std::array<Vote, 2> barrier_votes;  // a thread is at most one barrier ahead of another

    // Where a worker has parked (journal/parking.hpp).
    struct Seat {
        std::uint64_t* release;
        preload::Ticks* paused;  // all pauses up to the release

        bool operator==(const Seat&) const = default;
    };
    alignas(64) std::array<Seat, most_threads> seats;

    [[nodiscard]] std::uint32_t epoch_for(std::uint32_t size) const {
        return epoch + (ends_spare_threads && size > kept_threads && size > 1 ? 1 : 0);
    }
};

}  // namespace trace_run::openmp

#pragma GCC visibility pop
