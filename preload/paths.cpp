// The call paths among a thread's sites (journal/paths.hpp): which one a site has, and how the
// stream hears of them.
#include "journal/paths.hpp"

#include "preload/thread.hpp"

namespace trace_run::preload {
namespace {

void add_calls(SiteTotals& node, const SiteTotals& site, std::uint64_t sign) {
    node.calls += sign * site.calls;
    node.ticks += sign * site.ticks;
    node.bytes_out += sign * site.bytes_out;
    node.bytes_in += sign * site.bytes_in;
}

}  // namespace

void Thread::set_path(SiteTotals& site, SiteTotals& node) const {
    if (site.path == node.index + 1) return;
    // What a site did before it had a path counts for its first.
    if (site.path != 0) {
        add_calls(node, site, ~std::uint64_t{0});
        add_calls(slot->sites[site.path - 1], site, 1);
    }
    site.path = node.index + 1;
    site.described_in |= path_has_changed;
}

SiteTotals& Thread::add_node_like(const SiteTotals& model, std::uint32_t parent) {
    const std::uint32_t count = state().site_count;
    SiteTotals& node = slot->sites[count];
    node = {.address = model.address,
            .key = model.key,
            .object = parent,
            .function = model.function,
            .module = model.module,
            .index = static_cast<std::uint16_t>(count)};
    node.*journal::path::function_offset = model.*journal::path::function_offset;
    fence();
    state().site_count = count + 1;
    if (std::size_t{4} * count >= std::size_t{1} << index_bits) {
        rebuild_index();
    } else {
        entry_for(node.key, node.address, parent) = &node;
    }
    return node;
}

// Outermost first, without a list of them all: the stack that this runs on may be small.
[[gnu::hot]] bool Thread::describe_path(SiteTotals& leaf) {
    SiteTotals* sites = slot->sites.data();
    const std::uint32_t chunk = state().chunk_number + 1;
    const auto has_room_in_chunk = [&] { return has_room() && state().chunk_number + 1 == chunk; };
    constexpr std::size_t batch = 32;
    std::array<std::uint16_t, batch> outermost;
    while (leaf.described_in != chunk) {
        std::size_t count = 0;
        for (std::uint32_t node = leaf.index + 1;
             node != 0 && sites[node - 1].described_in != chunk; node = sites[node - 1].object) {
            outermost[count++ % batch] = sites[node - 1].index;
        }
        for (std::size_t left = std::min(count, batch); left > 0; --left) {
            SiteTotals& node = sites[outermost[--count % batch]];
            if (!has_room_in_chunk()) return false;
            put(journal::event::PathNode{node.index, node.function, node.module, node.address,
                                         node.object, node.*journal::path::function_offset});
            node.described_in = chunk;
        }
    }
    return has_room_in_chunk();
}

}  // namespace trace_run::preload
