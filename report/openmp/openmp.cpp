// Where the threads of OpenMP's teams lost their time.
#include "report/cells.hpp"
#include "report/openmp/constructs.hpp"
#include "report/report.hpp"
#include "report/verdict/efficiencies.hpp"

namespace trace_run::report {
namespace {

using support::Cell;
using support::Unit;

void add_place_columns(support::Table& table, const char* heading) {
    table.columns.insert(table.columns.end(),
                         {{"name", ""}, {"", heading}, {"source_file", ""}, {"source_line", ""}});
}

void add_row(support::Table& table, std::vector<Cell> cells, const Place& place) {
    const bool has_line = place.source_line != 0;
    cells.insert(cells.end(), {place.name, place.in_words(), has_line ? place.source_file : Cell(),
                               has_line ? place.source_line : Cell()});
    table.add(std::move(cells));
}

support::Table region_table(const Constructs& constructs, Time run) {
    support::Table table{.columns = {{"time_ns", "Time", Unit::nanoseconds},
                                     {"time_percent", "Of run", Unit::percent},
                                     {"instances", "Instances", Unit::count},
                                     {"threads", "Threads", Unit::number},
                                     {"thread_time_ns", ""},
                                     {"barrier_wait_ns", "Barrier wait", Unit::nanoseconds},
                                     {"barrier_wait_percent", "Of threads", Unit::percent},
                                     {"imbalance_ns", ""},
                                     {"imbalance_percent", "Imbalance", Unit::percent},
                                     {"busiest_rank", ""},
                                     {"busiest_thread", ""},
                                     {"", "Busiest"}},
                         .title = "Parallel regions",
                         .section = "regions"};
    add_place_columns(table, "Region");
    for (const auto& [place, region] : constructs.by_place) {
        if (!Constructs::is_region(region)) continue;
        const RegionFigures of = constructs.figures_of(region);
        const std::optional<std::uint32_t> rank = constructs.processes.at(of.worst_process).rank;
        const bool is_whole_team = of.instances != 0 && of.visits % of.instances == 0;
        add_row(table,
                {of.time, percent_cell(std::min(of.time, run), run), of.instances,
                 is_whole_team ? Cell(of.visits / of.instances) : Cell(of.team_size()),
                 of.thread_time, of.waited, percent_cell(of.waited, of.thread_time), of.imbalance,
                 percent_cell(of.imbalance, of.most_busy), rank, of.worst_thread,
                 thread_in_words(rank, of.worst_thread)},
                place);
    }
    sort_by(table, "time_ns");
    if (!table.rows.empty())
        table.footer = "Imbalance is the part of the busiest thread's work that is above the mean.";
    return table;
}

support::Table construct_table(const Constructs& constructs) {
    support::Table table{.columns = {{"time_ns", "Time", Unit::nanoseconds},
                                     {"count", "Count", Unit::count},
                                     {"average_ns", "Average", Unit::nanoseconds},
                                     {"is_waiting", "Waiting", Unit::flag}},
                         .title = "Other constructs, summed over the threads",
                         .section = "constructs"};
    add_place_columns(table, "Construct");
    for (const auto& [place, construct] : constructs.by_place) {
        if (Constructs::is_region(construct)) continue;
        ConstructShare sum;
        for (const auto& [process, threads] : construct.shares) {
            for (const auto& [thread, share] : threads) {
                sum.time += share.time;
                sum.visits += share.visits;
            }
        }
        add_row(table,
                {sum.time, sum.visits,
                 ratio_cell(static_cast<double>(sum.time), static_cast<double>(sum.visits)),
                 construct.is_wait},
                place);
    }
    sort_by(table, "time_ns");
    return table;
}

support::Table serial_table(const TimeSheet& sheet) {
    support::Table table{.columns = {{"rank", "Rank", Unit::number},
                                     {"serial_ns", "Serial", Unit::nanoseconds},
                                     {"serial_percent", "Of run", Unit::percent},
                                     {"parallel_ns", "In regions", Unit::nanoseconds},
                                     {"mpi_ns", "In MPI", Unit::nanoseconds}},
                         .title = "Main threads",
                         .section = "serial"};
    for (const ThreadTime& thread : sheet.threads) {
        if (!thread.is_main || !sheet.is_counted(thread)) continue;
        table.add({sheet.processes[thread.process].rank, thread.serial(),
                   percent_cell(thread.serial(), thread.outside_mpi + thread.in_mpi),
                   thread.in_regions, thread.in_mpi});
    }
    sort_by(table, "serial_ns");
    return table;
}

Tables make_openmp(Input& input, const Request& request) {
    const bool from_profile = input.has_own_profile() && !request.is_window();
    const Constructs constructs = from_profile ? constructs_in(input.own_profile())
                                               : constructs_in(input.trace(), input.analysis());
    if (constructs.by_place.empty()) {
        support::Table empty = region_table(constructs, 0);
        empty.footer = "(none: no OpenMP construct was recorded)";
        return {std::move(empty)};
    }
    TimeSheet sheet = time_sheet(input, request);
    // The events may cover only a part of the run.
    if (from_profile && !sheet.has_totals) sheet = sheet_from_profile(input.own_profile());
    support::Table efficiencies = efficiency_table(efficiencies_of(sheet));
    efficiencies.section = "efficiency";
    return {region_table(constructs, sheet.main_threads().total()), construct_table(constructs),
            serial_table(sheet), std::move(efficiencies)};
}

}  // namespace

const Report openmp_report{
    .name = "openmp",
    .summary = "Each parallel region's time, imbalance and barrier wait; the serial time",
    .make = make_openmp,
    .needs = journal::Api::openmp,
    .rows_for_people = 20,
    .in_stats = Report::Stats::always,
};

}  // namespace trace_run::report
