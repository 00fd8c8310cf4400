#include "output/convert/thread_paths.hpp"

#include "journal/paths.hpp"

namespace trace_run::output {

void ThreadPaths::describe(const journal::event::PathNode& node) {
    if (node.index >= journal::site_capacity) return;
    if (node.index >= nodes_.size()) nodes_.resize(node.index + 1, none);
    const std::uint32_t parent = at(node.parent - 1);
    const bool is_call =
        part_.functions[dictionary_.function(node.function)].role == journal::Role::path_call;
    if (is_call && node.function_offset != 0) {
        const Site construct =
            dictionary_.site(static_cast<std::uint32_t>(node.function_offset), node.module,
                             journal::openmp::address_in_node(node.address));
        nodes_[node.index] = part_.paths.call(parent, construct.function);
    } else if (is_call) {
        nodes_[node.index] = part_.paths.call(
            parent, dictionary_.function(static_cast<std::uint32_t>(node.address)));
    } else {
        const Site place = dictionary_.site(node.function, node.module, node.address);
        nodes_[node.index] =
            part_.paths.frame(parent, place.module, place.address, node.function_offset);
    }
}

void ThreadPaths::read(const journal::SiteTotals& entry, journal::Role role) {
    if (entry.index == 0) settle_table();
    const bool is_node = journal::path::is_node(role);
    if (is_node) {
        describe({entry.index, entry.function, entry.module, entry.address, entry.object,
                  entry.*journal::path::function_offset});
    }
    if (table_.size() < journal::site_capacity)
        table_.push_back({entry, is_node, is_node ? at(entry.index) : none});
}

void ThreadPaths::add_unfinished_call(std::uint32_t site, Ticks ticks) {
    if (site >= table_.size() || table_[site].is_node) return;
    journal::SiteTotals& totals = table_[site].totals;
    ++totals.calls;
    ++totals.timed_calls;
    totals.ticks += ticks;
}

void ThreadPaths::add_unfinished_wait(std::uint32_t node, Ticks ticks) {
    if (node < table_.size() && table_[node].is_node) table_[node].totals.ticks += ticks;
}

// A site that never got a stack is known only by its caller.
std::uint32_t ThreadPaths::path_for(const journal::SiteTotals& site) {
    const Site place = dictionary_.site(site.function, site.module, site.address);
    const std::uint32_t node = site.path - 1U < table_.size() ? table_[site.path - 1U].node : none;
    if (node != none && part_.paths[node].function == place.function) return node;
    const std::uint32_t root = part_.paths.frame(none, none, PathNode::no_stack, 0);
    return part_.paths.call(part_.paths.frame(root, place.module, place.address, 0),
                            place.function);
}

// Only once the table is whole, since a site may name a node that follows it.
void ThreadPaths::settle_table() {
    for (const auto& [entry, is_node, own_node] : table_) {
        const std::uint64_t cpu_ns = is_node ? entry.*journal::path::cpu_ns : 0;
        if ((entry.calls | entry.ticks | entry.bytes_out | entry.bytes_in | cpu_ns) == 0) continue;
        if (!is_node && (entry.object & journal::object::inner) != 0) continue;
        // OpenMP's constructs count in their nodes themselves.
        if (!is_node &&
            part_.functions[dictionary_.function(entry.function)].api == journal::Api::openmp)
            continue;
        const std::uint32_t node = is_node ? own_node : path_for(entry);
        if (node == none) continue;
        // A region has a path only for its place on the timeline.
        const std::uint32_t function = part_.paths[node].function;
        if (function != none && journal::is_region(part_.functions[function].role)) continue;
        const bool is_estimate = !is_node && entry.timed_calls < entry.calls;
        totals_.try_emplace(node, PathTotals{node})
            .first->second.add({node, is_node ? entry.*journal::path::samples : 0, cpu_ns,
                                entry.calls, entry.ticks, is_estimate ? entry.ticks : 0,
                                entry.bytes_out, entry.bytes_in});
    }
    table_.clear();
}

std::vector<PathTotals> ThreadPaths::finish() {
    settle_table();
    std::vector<PathTotals> rows;
    for (auto [node, totals] : totals_) {
        // A kill may have come halfway through a change of path.
        for (std::uint64_t* sum :
             {&totals.calls, &totals.ticks, &totals.bytes_out, &totals.bytes_in}) {
            if (static_cast<std::int64_t>(*sum) < 0) *sum = 0;
        }
        totals.estimated_ticks = std::min(totals.estimated_ticks, totals.ticks);
        if ((totals.calls | totals.cpu_ns | totals.bytes_out | totals.bytes_in) != 0)
            rows.push_back(totals);
    }
    return rows;
}

}  // namespace trace_run::output
