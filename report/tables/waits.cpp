// Who waited for whom, and whose fault that was in the end.
#include <fmt/core.h>

#include <cmath>
#include <map>

#include "report/analysis/analysis.hpp"
#include "report/arithmetic.hpp"
#include "report/cells.hpp"
#include "report/report.hpp"
#include "report/tables/place.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

using support::Cell;
using support::Unit;

Tables make_waits(Input& input, const Request& /*request*/) {
    struct Row {
        WaitTotal total;
        std::map<Index, Time> by_latecomer;  // a process
    };
    const Waits& waits = input.analysis().waits;
    const Trace& trace = input.trace();
    const Definitions& defs = trace.definitions();
    std::map<std::tuple<Index, WaitKind, Place>, Row> rows;
    Time all = 0;
    for (const auto& [key, total] : waits.totals) {
        const auto [location, path, kind, latecomer] = key;
        if (!trace.is_chosen(location) || WaitKind(kind) == WaitKind::wait_at_finalize) continue;
        Row& row = rows[{defs.locations[location].process, WaitKind(kind), Place::of(trace, path)}];
        row.total.waited += total.waited;
        row.total.count += total.count;
        row.total.longest.keep_longer(total.longest);
        row.by_latecomer[defs.locations[latecomer].process] += total.waited;
        all += total.waited;
    }

    support::Table table{{{"wait_percent", "Share", Unit::percent},
                          {"wait_ns", "Waited", Unit::nanoseconds},
                          {"waits", "Waits", Unit::count},
                          {"longest_ns", ""},
                          {"longest_start_ns", ""},
                          {"kind", "Kind"},
                          {"rank", "Rank", Unit::number},
                          {"waited_for", "For", Unit::number},
                          {"waited_for_ns", ""}}};
    Place::add_columns(table);
    for (const auto& [key, row] : rows) {
        const auto& [process, kind, place] = key;
        const auto most = largest_in(row.by_latecomer);
        std::vector<Cell> cells{percent_cell(row.total.waited, all),
                                row.total.waited,
                                row.total.count,
                                row.total.longest.length(),
                                row.total.longest.begin,
                                name_of(kind),
                                defs.processes[process].rank,
                                defs.processes[most->first].rank,
                                most->second};
        place.add_cells(cells);
        table.add(std::move(cells));
    }
    sort_by(table, "wait_ns");
    if (all != 0) {
        table.footer = fmt::format("{} in all. For: the rank that was waited for most.",
                                   support::human_duration(all));
    }
    return {std::move(table)};
}

Tables make_blame(Input& input, const Request& /*request*/) {
    const Trace& trace = input.trace();
    const Definitions& defs = trace.definitions();
    const Blame blame = trace_blame(trace, input.analysis().waits, WhoseWaits::everybodys);
    std::map<std::pair<Index, Place>, std::pair<double, double>> rows;  // caused, and directly
    double all = blame.unexplained.total();
    for (const Cause& cause : blame.causes) {
        all += cause.cost.total();
        if (!trace.is_chosen(cause.location)) continue;
        auto& [caused, direct] =
            rows[{defs.locations[cause.location].process, Place::of(trace, cause)}];
        caused += cause.cost.total();
        direct += cause.direct;
    }

    support::Table table{{{"caused_percent", "Share", Unit::percent},
                          {"caused_ns", "Caused", Unit::nanoseconds},
                          {"direct_ns", "Directly", Unit::nanoseconds},
                          {"indirect_ns", "Passed on", Unit::nanoseconds},
                          {"rank", "Rank", Unit::number}}};
    Place::add_columns(table);
    for (const auto& [key, costs] : rows) {
        const Time caused = std::llround(costs.first);
        const Time direct = std::min<Time>(std::llround(costs.second), caused);
        if (caused <= 0) continue;
        std::vector<Cell> cells{percent_cell(caused, std::llround(all)), caused, direct,
                                caused - direct, defs.processes[key.first].rank};
        key.second.add_cells(cells);
        table.add(std::move(cells));
    }
    sort_by(table, "caused_ns");
    if (const Time rest = std::llround(blame.unexplained.total()); rest > 0) {
        table.footer = fmt::format("No delay explains another {}.", support::human_duration(rest));
    }
    return {std::move(table)};
}

}  // namespace

const Report waits_report{
    .name = "waits",
    .summary = "Where ranks waited for one another, and for whom",
    .make = make_waits,
    .needs = journal::Api::mpi,
    .rows_for_people = 20,
    .in_stats = Report::Stats::with_events,
};

const Report blame_report{
    .name = "blame",
    .summary = "That waiting, traced back to the rank and the code that caused it",
    .make = make_blame,
    .needs = journal::Api::mpi,
    .rows_for_people = 20,
};

}  // namespace trace_run::report
