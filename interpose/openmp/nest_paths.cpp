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

void Nest::take_path(KnownPath& known, std::uint64_t key) {
    const std::uint32_t node = unwind::path_into_runtime(*thread_);
    follow_sites();
    known = {key, node};
}

void Nest::adopt_path(KnownPath& known, std::uint64_t key, const Team& team) {
    const std::uint32_t node = copy_path(*thread_, *team.primary, team.opener, team.opener_table);
    follow_sites();
    known = {key, node};
}

// There is room for it.
SiteTotals& Nest::node_for(const SiteTotals& site, Construct kind, std::uint32_t parent) {
    const std::uint64_t address = journal::openmp::node_address(kind, site.address);
    if (SiteTotals* known = thread_->entry_for(Thread::key_of(construct_node), address, parent))
        return *known;
    SiteTotals& node = thread_->add_site(construct_node, address, parent, site.module);
    node.*journal::path::cpu_ns = 0;
    node.*journal::path::function_offset = site.function;
    return node;
}

}  // namespace trace_run::openmp
