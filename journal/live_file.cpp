#include "journal/live_file.hpp"

#include <cerrno>
#include <memory>

#include "journal/liveness.hpp"

namespace trace_run::journal {
namespace {

template <class Item>
std::size_t read_items(const sys::File& file, std::uint64_t offset, Item* items,
                       std::size_t count) {
    return read_at(file, offset, std::as_writable_bytes(std::span(items, count))) / sizeof(Item);
}

// Reads only the parts in use. What a cut-off file lacks is left out.
bool read_slot(const sys::File& file, std::uint64_t offset, Slot& slot) {
    ThreadState& state = slot.state;
    if (read_items(file, offset, &state, 1) != 1) return false;
    state.chunk_bytes = static_cast<std::uint32_t>(
        read_items(file, offset + offsetof(Slot, chunk), slot.chunk.data(),
                   std::min<std::size_t>(state.chunk_bytes, chunk_capacity)));
    state.site_count = static_cast<std::uint32_t>(
        read_items(file, offset + offsetof(Slot, sites), slot.sites.data(),
                   std::min<std::size_t>(state.site_count, site_capacity)));
    return true;
}

}  // namespace

std::size_t read_at(const sys::File& file, std::uint64_t offset, std::span<std::byte> buffer) {
    std::size_t done = 0;
    while (done < buffer.size()) {
        const long count = sys::call(SYS_pread64, file.descriptor(), buffer.data() + done,
                                     buffer.size() - done, offset + done);
        if (count == -EINTR) continue;
        if (count <= 0) break;
        done += static_cast<std::size_t>(count);
    }
    return done;
}

std::optional<LiveHeader> LiveFile::header() const {
    LiveHeader header{};
    if (read_items(file_, 0, &header, 1) != 1 || header.file.magic != FileHeader{}.magic ||
        header.file.version < oldest_format_version || header.file.version > format_version) {
        return std::nullopt;
    }
    return header;
}

std::vector<std::byte> LiveFile::tail(const LiveHeader& header, BlockKind last) const {
    std::vector<std::byte> bytes;
    const auto emit = [&](BlockKind kind, std::uint32_t stream, std::uint32_t number,
                          Bytes payload) {
        const BlockHeader block = make_header(kind, stream, number, payload);
        for (const Bytes part : {bytes_of(block), payload}) {
            bytes.insert(bytes.end(), part.begin(), part.end());
        }
        return true;
    };
    if (header.definition_bytes != 0) {
        emit(BlockKind::records, 0, header.definitions_number,
             Bytes(header.definitions.data(),
                   std::min<std::size_t>(header.definition_bytes, definitions_capacity)));
    }
    emit(BlockKind::process, 0, 0, bytes_of(header.process));
    const auto slot = std::make_unique_for_overwrite<Slot>();
    const auto buffer = std::make_unique_for_overwrite<TotalsBuffer>();
    for (std::uint32_t index = 0; index < header.slot_count; ++index) {
        if (!read_slot(file_, slot_offset(index), *slot)) return bytes;
        emit_slot(*slot, *buffer, emit);
    }
    emit(last, 0, 0, bytes_of(header.process));
    return bytes;
}

bool LiveFile::process_holds_it() const { return is_locked(file_.descriptor(), process_lock_byte); }

bool LiveFile::writer_holds_it() const { return is_locked(file_.descriptor(), writer_lock_byte); }

}  // namespace trace_run::journal
