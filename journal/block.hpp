// Blocks, the unit in which a journal's log is written and checked.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "journal/format.hpp"
#include "journal/parking.hpp"

namespace trace_run::journal {

using Bytes = std::span<const std::byte>;

template <class Struct>
Bytes bytes_of(const Struct& object) {
    return std::as_bytes(std::span(&object, 1));
}

std::uint32_t checksum(const BlockHeader& header, Bytes payload);
BlockHeader make_header(BlockKind kind, std::uint32_t stream, std::uint32_t number, Bytes payload);

using TotalsBuffer = std::array<SiteTotals, sites_per_block>;

constexpr std::uint32_t totals_blocks(std::uint32_t sites) {
    return static_cast<std::uint32_t>((sites + sites_per_block - 1) / sites_per_block);
}

// `emit(kind, stream, number, payload)` takes a block, and returns false to stop.
template <class Emit>
bool emit_totals(const ThreadState& state, const SiteTotals* sites, TotalsBuffer& buffer,
                 Emit&& emit) {
    for (std::uint32_t block = 0; block < totals_blocks(state.site_count); ++block) {
        const std::size_t first = block * sites_per_block;
        const std::size_t count = std::min(sites_per_block, state.site_count - first);
        // A copy, because a thread that is still running would change them under the checksum.
        std::memcpy(buffer.data(), sites + first, count * sizeof(SiteTotals));
        if (!emit(BlockKind::totals, state.stream, state.totals_number + block,
                  std::as_bytes(std::span(buffer.data(), count)))) {
            return false;
        }
    }
    return true;
}

// The blocks that end a stream: all that its slot holds.
template <class Emit>
bool emit_slot(const Slot& slot, TotalsBuffer& buffer, Emit&& emit) {
    ThreadState state = slot.state;
    if (state.stream == 0) return true;
    state.site_count = std::min<std::uint32_t>(state.site_count, site_capacity);
    openmp::drop_folded_region(state);
    const Bytes chunk(slot.chunk.data(), std::min<std::size_t>(state.chunk_bytes, chunk_capacity));
    return (chunk.empty() || emit(BlockKind::records, state.stream, state.chunk_number, chunk)) &&
           emit_totals(state, slot.sites.data(), buffer, emit) &&
           emit(BlockKind::thread, state.stream, 0, bytes_of(state));
}

}  // namespace trace_run::journal
