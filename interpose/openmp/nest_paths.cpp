// The call paths of constructs. A stack is only taken where a region is opened: what is within
// hangs from the region's node, on the workers too.
#include <algorithm>

#include "interpose/openmp/nest.hpp"
#include "journal/paths.hpp"
#include "unwind/sampler/origin.hpp"

namespace trace_run::openmp {
namespace {

using preload::Thread;

constexpr preload::Function construct_node{"call", journal::Api::sample, journal::Role::path_call};

std::uint64_t mixed(std::uint64_t one, std::uint64_t other) {
    return (one ^ one >> 29) * 0xbf58476d1ce4e5b9 + other;
}

// The other thread goes on meanwhile. If it starts its table again, the copy is discarded.
std::uint32_t copy_path(Thread& thread, const Thread& other, std::uint32_t leaf,
                        std::uint32_t table) {
    const auto is_current = [&] {
        std::atomic_thread_fence(std::memory_order_acquire);
        return std::atomic_ref(other.state().totals_number).load() == table;
    };
    std::array<std::uint16_t, 2 * journal::path::max_frames> nodes;
    std::uint32_t count = 0;
    for (std::uint32_t node = leaf; node != 0; node = other.slot->sites[node - 1].object) {
        if (node > leaf || count == nodes.size()) return 0;
        nodes[count++] = static_cast<std::uint16_t>(node - 1);
    }
    if (!thread.make_room_for_sites(count)) return 0;
    std::uint32_t parent = 0;
    while (count != 0) {
        const SiteTotals model = other.slot->sites[nodes[--count]];
        if (!is_current()) return 0;
        const SiteTotals* copy = thread.entry_for(model.key, model.address, parent);
        parent = (copy != nullptr ? copy : &thread.add_node_like(model, parent))->index + 1;
    }
    return parent;
}

}  // namespace

// As for calls, the path last seen at this depth of the stack will do, until enough time has been
// spent under it to pay for a fresh one.
Nest::KnownPath& Nest::path_here(const void* address) {
    const std::uint64_t key = mixed(mixed(reinterpret_cast<std::uintptr_t>(address), thread_->busy),
                                    thread_->origin.node);
    KnownPath& known = known_paths_[preload::spread(key, known_path_bits)];
    if (known.key != key || known.table != table() || known.spent >= preload::gate.long_call) {
        const std::uint32_t node = unwind::path_into_runtime(*thread_);
        known = {key, table(), node};
    }
    return known;
}

std::uint32_t Nest::parent_for(const void* address) {
    const preload::Origin& origin = thread_->origin;
    return origin.node != 0 && origin.table == table() ? origin.node : path_here(address).node;
}

std::uint32_t Nest::adopt_path(const Team& team) {
    if (team.opener == 0) return 0;
    const std::uint64_t key = mixed(mixed(team.primary_stream, team.opener_table), team.opener);
    KnownPath& known = known_paths_[preload::spread(key, known_path_bits)];
    if (known.key != key || known.table != table()) [[unlikely]] {
        const std::uint32_t node =
            copy_path(*thread_, *team.primary, team.opener, team.opener_table);
        known = {key, table(), node};
    }
    return known.node;
}

std::uint32_t Nest::node_for(const SiteTotals& site, Construct kind, std::uint32_t parent) {
    if (parent == 0) return 0;
    const std::uint64_t address = journal::openmp::node_address(kind, site.address);
    if (const SiteTotals* node =
            thread_->entry_for(Thread::key_of(construct_node), address, parent))
        return node->index + 1;
    // Without starting the table again, which would move the site.
    if (thread_->state().site_count == journal::site_capacity) return 0;
    const std::uint32_t before = table();
    if (!thread_->make_room_for_sites(1) || table() != before) return 0;
    SiteTotals& node = thread_->add_site(construct_node, address, parent, site.module);
    node.*journal::path::cpu_ns = 0;
    node.*journal::path::function_offset = site.function;
    return node.index + 1;
}

}  // namespace trace_run::openmp
