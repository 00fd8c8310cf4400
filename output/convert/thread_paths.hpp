// Reads the call paths that one thread keeps among its sites (journal/paths.hpp) into the part's
// tree, and adds up what was spent on each.
#pragma once

#include "output/convert/dictionary.hpp"

namespace trace_run::output {

class ThreadPaths {
public:
    ThreadPaths(Part& part, Dictionary& dictionary) : part_(part), dictionary_(dictionary) {}

    void describe(const journal::event::PathNode& node);
    // The part's node for an index of the thread; `none` if that was not described.
    [[nodiscard]] std::uint32_t at(std::uint32_t index) const {
        return index < nodes_.size() ? nodes_[index] : none;
    }

    // The entries of the thread's table, in their order. Index 0 begins a new table.
    void read(const journal::SiteTotals& entry, journal::Role role);
    // The index of the node that a site of the last table names, or `none`.
    [[nodiscard]] std::uint32_t node_of(std::uint32_t site) const {
        return site < table_.size() ? table_[site].totals.path - 1U : none;
    }
    void add_unfinished_call(std::uint32_t site, Ticks ticks);
    void add_unfinished_wait(std::uint32_t node, Ticks ticks);

    std::vector<PathTotals> finish();

private:
    struct Entry {
        journal::SiteTotals totals;
        bool is_node;
        std::uint32_t node;  // kept here, since the events may give the index to the next table
    };

    void settle_table();
    std::uint32_t path_for(const journal::SiteTotals& site);

    Part& part_;
    Dictionary& dictionary_;
    std::vector<std::uint32_t> nodes_;
    std::vector<Entry> table_;
    std::map<std::uint32_t, PathTotals> totals_;
};

}  // namespace trace_run::output
