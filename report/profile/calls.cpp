// Where the time went, by function.
#include <fmt/core.h>

#include <algorithm>

#include "report/cells.hpp"
#include "report/profile/site.hpp"
#include "report/report.hpp"

namespace trace_run::report {
namespace {

using support::Cell;
using support::Unit;

constexpr OwnOption calls_options[] = {
    {"--sites", "", "One row for each place that calls a function"}};

// A row none of whose calls was timed has no minimum or maximum to offer.
constexpr std::string_view calls_query = R"(
    SELECT functions.name, functions.api, sum(calls), sum(timed_calls), sum(total_ns),
           api IN ('regions', 'functions', 'python-calls'),
           sum(sum(total_ns)) OVER (PARTITION BY api IN ('regions', 'functions', 'python-calls')),
           min(CASE WHEN timed_calls > 0 THEN min_ns END),
           max(CASE WHEN timed_calls > 0 THEN max_ns END), sum(bytes_out), sum(bytes_in), {0}
    FROM own_totals
    JOIN functions ON functions.id = own_totals.function
    JOIN sites ON sites.id = own_totals.site
    WHERE calls > 0
    GROUP BY {1}
    ORDER BY sum(total_ns) DESC, sum(calls) DESC, functions.name, {1}
)";

// Regions hold calls, so each of the two kinds has a 100% of its own, and for people a column.
void separate_scales(support::Table& table, const std::vector<bool>& are_regions) {
    const auto regions = std::count(are_regions.begin(), are_regions.end(), true);
    if (regions == 0 || regions == std::ssize(are_regions)) return;
    table.columns.front().heading.clear();
    table.columns.insert(table.columns.begin() + 1,
                         {{"", "Of calls", Unit::percent}, {"", "Of regions", Unit::percent}});
    for (std::size_t index = 0; index < table.rows.size(); ++index) {
        std::vector<Cell>& cells = table.rows[index];
        const Cell share = cells.front();
        cells.insert(cells.begin() + 1,
                     {are_regions[index] ? Cell() : share, are_regions[index] ? share : Cell()});
    }
    table.footer += table.footer.empty() ? "" : " ";
    table.footer += "Regions and the program's functions include the calls that they make.";
}

Tables make_calls(Input& input, const Request& request) {
    enum Field {
        name,
        api,
        calls,
        timed,
        total,
        is_region,
        all_total,
        min,
        max,
        bytes_out,
        bytes_in,
        site
    };
    const bool by_site = request.has("--sites");
    support::Table table{{
        {"time_percent", "Time", Unit::percent},
        {"total_ns", "Total", Unit::nanoseconds},
        {"calls", "Calls", Unit::count},
        {"average_ns", "Average", Unit::nanoseconds},
        {"min_ns", "Min", Unit::nanoseconds},
        {"max_ns", "Max", Unit::nanoseconds},
        {"name", "Name"},
        {"api", ""},
        {"estimated", ""},
        {"bytes_out", ""},
        {"bytes_in", ""},
    }};
    if (by_site) add_site_columns(table);

    std::vector<bool> are_regions;
    const std::string_view group = by_site ? "sites.id" : "functions.name, functions.api";
    for (auto row = input.profile().query(fmt::format(calls_query, site_fields, group));
         row.step();) {
        const bool estimated = row.integer(timed) < row.integer(calls);
        are_regions.push_back(row.integer(is_region) != 0);
        std::vector<Cell> cells{
            ratio_cell(100 * row.real(total), row.real(all_total)).estimate(estimated),
            integer_cell(row, total).estimate(estimated),
            row.integer(calls),
            ratio_cell(row.real(total), row.real(calls)).estimate(estimated),
            integer_cell(row, min).estimate(estimated),
            integer_cell(row, max).estimate(estimated),
            row.text(name),
            row.text(api),
            estimated,
            row.integer(bytes_out),
            row.integer(bytes_in),
        };
        if (by_site) add_site_cells(cells, row, site);
        table.add(std::move(cells));
        if (estimated) table.footer = "~ marks times estimated from a sample of the calls.";
    }
    separate_scales(table, are_regions);
    return {std::move(table)};
}

}  // namespace

const Report calls_report{
    .name = "calls",
    .summary = "Time and number of calls of each function",
    .make = make_calls,
    .options = calls_options,
    .in_stats = Report::Stats::always,
};

}  // namespace trace_run::report
