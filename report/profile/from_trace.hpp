// The totals of a trace's events, for a part of a run or for another tool's trace.
#pragma once

#include "report/profile/tally.hpp"
#include "report/reading/trace.hpp"
#include "support/sqlite.hpp"

namespace trace_run::report {

// A database in memory with the tables of profile.sqlite, for the trace's selection.
support::Database profile_of(Trace& trace);

// The same, in a pass that others share.
class EventTotals final : public Collector {
public:
    explicit EventTotals(Trace& trace);

    [[nodiscard]] const Scan& scan() const override { return tally_scan; }
    void collect(Inbox& inbox) override;
    support::Database finish();

private:
    struct Heap {
        std::uint64_t allocations = 0;
        std::uint64_t allocated = 0;
        std::optional<std::uint64_t> peak;
        Unfreed unfreed;
    };

    void store_places();
    void store_sites();

    Trace& trace_;
    const Definitions& defs_;
    support::Database database_;
    FlatMap<3, bool> sites_;  // by region, caller and line
    std::vector<Lifetime> lifetimes_;
    std::vector<Heap> heaps_;
};

}  // namespace trace_run::report
