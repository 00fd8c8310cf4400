// An OpenMP worker is not told when a parallel region ends: from the last barrier it goes straight
// to waiting for the next region. So it parks there, the primary thread notes the end in its slot,
// and whoever comes first settles the rest: the worker when it next runs, or else a reader.
#pragma once

#include <algorithm>
#include <cstring>

#include "journal/format.hpp"

namespace trace_run::journal::openmp {

// Lies in the end of ThreadState::awaited, and counts while an open call has `parked_frame`.
struct [[gnu::may_alias]] Parking {
    std::uint64_t release;  // 0 until the region has ended
    Ticks booked_until;     // the region's totals have its time up to here
    std::uint16_t region_site;
    std::uint16_t barrier_node;  // plus one
    // The region's records, if they can be taken back; or an empty range.
    std::uint32_t chunk_number;
    std::uint32_t from;
    std::uint32_t to;

    static constexpr std::uint64_t release_at(Ticks end, bool is_kept) {
        return end << 1 | (is_kept ? 1 : 0);
    }
    [[nodiscard]] Ticks end() const { return release >> 1; }
    [[nodiscard]] bool is_folded() const { return release != 0 && (release & 1) == 0; }
};

inline constexpr std::size_t parking_place = max_awaited - sizeof(Parking) / sizeof(Awaited);
static_assert(sizeof(Parking) == 2 * sizeof(Awaited) &&
              offsetof(ThreadState, awaited) % alignof(Parking) == 0);

inline Parking& parking_in(ThreadState& state) {
    return *reinterpret_cast<Parking*>(&state.awaited[parking_place]);
}

inline bool is_parked(const ThreadState& state) {
    return state.depth - 1 < max_open_calls && state.calls[state.depth - 1].frame == parked_frame;
}

// For a copy of a thread's last state: a region that the team has folded leaves its chunk.
inline void drop_folded_region(ThreadState& state) {
    const Parking& parking = parking_in(state);
    if (is_parked(state) && parking.is_folded() && parking.chunk_number == state.chunk_number &&
        parking.to == state.chunk_bytes) {
        state.chunk_bytes = std::min(parking.from, parking.to);
    }
}

}  // namespace trace_run::journal::openmp
