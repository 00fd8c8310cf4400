// Why two runs differ. Rows go by name alone, because lines move from one build to the next.
#include <fmt/core.h>

#include "report/cells.hpp"
#include "report/report.hpp"
#include "report/verdict/time_sheet.hpp"
#include "support/say.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

struct Measure {
    Time time = 0;
    std::optional<std::uint64_t> calls;
};
using Measures = std::map<std::pair<std::string_view, std::string>, Measure>;  // by kind and name

Measures measures_of(const TimeSheet& sheet, bool with_events) {
    Measures measures;
    const auto add = [&](std::string_view kind, const std::string& name, Time time,
                         std::optional<std::uint64_t> calls = {}) {
        if (time == 0 && calls.value_or(0) == 0) return;
        Measure& measure = measures[{kind, name}];
        measure.time += time;
        if (calls) measure.calls = measure.calls.value_or(0) + *calls;
    };
    for (const auto& [key, spot] : sheet.spots) {
        const std::string& name = key.first.name;
        if (spot.sort == Spot::Sort::kernel) {
            if (with_events) add("kernel", name, spot.time, spot.calls);
        } else if (spot.sort == Spot::Sort::sampled) {
            if (with_events) add("function", name, spot.time);
        } else if (spot.sort == Spot::Sort::function) {
            if (with_events) add("function", name, spot.time, spot.calls);
        } else {
            add("call", name, spot.time + (with_events ? 0 : spot.waiting), spot.calls);
            if (with_events) add("wait", name, spot.waiting);
            if (with_events) add("gap", "before " + name, spot.gap);
        }
    }
    if (!with_events) {
        add("gap", "between all calls", sheet.working_threads()[Use::compute]);
        return measures;
    }
    add("gap", "after the last call", sheet.last_gaps);
    for (const DeviceAccount& device : sheet.devices) {
        add("gap", "GPU idle", sheet.duration - device.kernels - device.copies);
    }
    return measures;
}

std::string signed_duration(Time time) {
    return (time < 0 ? "-" : "+") + support::human_duration(std::abs(time));
}

Tables make_comparison(Input& input, const Request& request) {
    using support::Unit;
    Request second = request;
    second.path = request.second_path;
    Input other(second);
    const std::array sheets{time_sheet(input, request), time_sheet(other, second)};
    for (const std::string& note : other.notes()) support::say("note on {}: {}", second.path, note);

    const bool with_events = sheets[0].has_events && sheets[1].has_events;
    std::map<Measures::key_type, std::array<Measure, 2>> rows;
    for (std::size_t side = 0; side < sheets.size(); ++side) {
        const auto processes =
            static_cast<Time>(std::max<std::size_t>(sheets[side].counted_processes(), 1));
        for (const auto& [key, measure] : measures_of(sheets[side], with_events)) {
            rows[key][side] = {(measure.time + processes / 2) / processes, measure.calls};
        }
    }
    std::vector<std::pair<Measures::key_type, std::array<Measure, 2>>> sorted(rows.begin(),
                                                                              rows.end());
    const auto size = [](const auto& row) {
        return std::abs(row.second[1].time - row.second[0].time);
    };
    std::stable_sort(sorted.begin(), sorted.end(),
                     [&](const auto& one, const auto& next) { return size(one) > size(next); });

    support::Table table{{{"difference_ns", ""},
                          {"", "B - A", Unit::number},
                          {"a_ns", "A", Unit::nanoseconds},
                          {"b_ns", "B", Unit::nanoseconds},
                          {"a_calls", "Calls A", Unit::count},
                          {"b_calls", "Calls B", Unit::count},
                          {"kind", "Kind"},
                          {"name", "Name"}}};
    for (const auto& [key, sides] : sorted) {
        const auto& [a, b] = sides;
        const bool has_calls = a.calls || b.calls;
        table.add({b.time - a.time, signed_duration(b.time - a.time), a.time, b.time,
                   has_calls ? a.calls.value_or(0) : support::Cell(),
                   has_calls ? b.calls.value_or(0) : support::Cell(), key.first, key.second});
    }
    const auto run = [](const TimeSheet& sheet) {
        return fmt::format("{} on {}", support::human_duration(sheet.duration),
                           support::counted(sheet.counted_processes(), "process", "processes"));
    };
    table.title = fmt::format("A took {} and B {}: {}", run(sheets[0]), run(sheets[1]),
                              signed_duration(sheets[1].duration - sheets[0].duration));
    table.footer = with_events ? "Times are per process."
                               : fmt::format("Times are per process. Waits and functions need {}.",
                                             sheets[sheets[0].has_events ? 1 : 0].fuller_run());
    return {std::move(table)};
}

}  // namespace

const Report compare_report{
    .name = "compare",
    .summary = "Why two runs differ, the largest difference first",
    .make = make_comparison,
    .rows_for_people = 20,
    .takes_two_results = true,
};

}  // namespace trace_run::report
