#include <fmt/core.h>

#include "report/analysis/analysis.hpp"
#include "report/html/parts.hpp"
#include "support/shell.hpp"

namespace trace_run::report::html {
namespace {

// A report that reads the trace again is left out where that would double the time for the page.
constexpr std::uint64_t most_events_to_reread = 2'000'000;

enum class Needs : std::uint8_t { totals, samples, events, second_pass, streams };

constexpr std::pair<std::string_view, Needs> reports_on_a_page[] = {
    {"calls", Needs::totals},
    {"hotspots", Needs::samples},
    {"waits", Needs::events},
    {"blame", Needs::events},
    {"critical_path", Needs::second_pass},
    {"ranks", Needs::totals},
    {"efficiency", Needs::totals},
    {"openmp", Needs::totals},
    {"matrix", Needs::events},
    {"messages", Needs::events},
    {"files", Needs::totals},
    {"memory", Needs::totals},
    {"locks", Needs::totals},
    {"gpu", Needs::streams},
    {"gpu_span", Needs::streams},
    {"gpu_gaps", Needs::streams},
    {"gpu_matrix", Needs::streams},
    {"nvtx_sum", Needs::streams},
};

// As page/contents.d.ts names them, in the order of support::Unit.
constexpr const char* unit_names[] = {"text",  "number", "count",   "nanoseconds",
                                      "bytes", "rate",   "percent", "flag"};

bool has_what_it_needs(const Report& report, Needs needs, Input& input) {
    if (report.needs && !input.may_have_recorded(journal::bit(*report.needs))) return false;
    if (needs == Needs::samples) return has_samples(input);
    if (needs == Needs::totals || !input.has_trace()) return needs == Needs::totals;
    const Definitions& defs = input.trace().definitions();
    if (needs != Needs::streams) return defs.ranks != 0;
    return std::any_of(defs.locations.begin(), defs.locations.end(),
                       [](const Location& each) { return each.kind == Location::Kind::stream; });
}

struct CellValue {
    Json operator()(std::monostate) const { return nullptr; }
    Json operator()(const std::string& text) const { return contents.text(text); }
    Json operator()(const auto& number) const { return number; }

    const Contents& contents;
};

// The columns are those that people get.
Json table_entry(const Contents& contents, const Report& report, const support::Table& table) {
    Json columns = Json::array();
    for (const support::Column& column : table.columns) {
        if (column.heading.empty()) continue;
        columns.push_back({{"key", column.key},
                           {"heading", column.heading},
                           {"unit", unit_names[static_cast<int>(column.unit)]}});
    }
    Json rows = Json::array();
    Json estimates = Json::array();
    for (std::size_t row = 0; row < std::min(table.rows.size(), contents.budget.rows); ++row) {
        Json cells = Json::array();
        for (std::size_t column = 0; column < table.columns.size(); ++column) {
            if (table.columns[column].heading.empty()) continue;
            const support::Cell& cell = table.rows[row][column];
            if (cell.estimated) estimates.push_back({row, cells.size()});
            cells.push_back(std::visit(CellValue{contents}, cell.value));
        }
        rows.push_back(std::move(cells));
    }
    return {{"report", report.name},  {"summary", report.summary},     {"title", table.title},
            {"footer", table.footer}, {"columns", std::move(columns)}, {"rows", std::move(rows)},
            {"estimates", estimates}, {"allRows", table.rows.size()}};
}

}  // namespace

std::vector<ShownReport> reports_to_show(Input& input, const Request& request) {
    Request plain = request;
    plain.own.clear();
    std::vector<ShownReport> shown;
    for (const auto& [name, needs] : reports_on_a_page) {
        const Report* report = report_named(name);
        if (report == nullptr || !has_what_it_needs(*report, needs, input)) continue;
        if (needs == Needs::second_pass && input.analysis().events > most_events_to_reread) {
            const std::string advice =
                fmt::format("This takes another pass over a long trace; run: trace-report {} {}",
                            name, support::shell_word(request.path));
            shown.push_back({report, {{.footer = advice}}});
            continue;
        }
        Tables tables = report->make(input, plain);
        std::erase_if(tables, [](const support::Table& table) { return table.rows.empty(); });
        if (!tables.empty()) shown.push_back({report, std::move(tables)});
    }
    return shown;
}

void write_tables(Contents& contents, const std::vector<ShownReport>& shown) {
    Json& entries = contents.json["tables"] = Json::array();
    for (const auto& [report, tables] : shown) {
        for (const support::Table& table : tables)
            entries.push_back(table_entry(contents, *report, table));
    }
}

}  // namespace trace_run::report::html
