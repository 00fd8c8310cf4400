#include "report/report.hpp"

#include <algorithm>
#include <array>

#include "report/gpu/reports.hpp"
#include "report/score/reports.hpp"
#include "report/stacks/reports.hpp"
#include "support/error.hpp"
#include "support/say.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

constexpr Report status_report{
    .name = "status",
    .summary = "What each rank of a running or killed job is in; who waits for whom",
};

// clang-format off
constexpr std::array all_reports{
    &summary_report,
    &html_report,
    &waits_report,
    &blame_report,
    &critical_path_report,
    &efficiency_report,
    &ranks_report,
    &openmp_report,
    &matrix_report,
    &messages_report,
    &hotspots_report,
    &tree_report,
    &stacks_report,
    &calls_report,
    &files_report,
    &memory_report,
    &locks_report,
    &compare_report,
    &score_report,
    &cube_report,
    &gpu_report,
    &gpu_span_report,
    &gpu_gaps_report,
    &gpu_matrix_report,
    &nsys_stats_report,
    &nvtx_sum_report,
    &osrt_sum_report,
    &cuda_api_sum_report,
    &cuda_gpu_kern_sum_report,
    &cuda_gpu_mem_time_sum_report,
    &cuda_gpu_mem_size_sum_report,
    &cuda_kern_exec_sum_report,
    &cuda_gpu_trace_report,
    &trace_report,
    &export_report,
    &status_report,
};
// clang-format on

void check_recorded(const Report& report, Input& input) {
    if (!report.needs || input.may_have_recorded(journal::bit(*report.needs))) return;
    const std::string lack =
        fmt::format("this run did not record {0}; trace-run records it by default, or with -t {0}",
                    journal::name_of(*report.needs));
    if (!input.may_have_recorded(report.partly_from)) {
        throw support::Error("no {} report: {}", report.name, lack);
    }
    support::say("the {} report is incomplete: {}", report.name, lack);
}

void cut(support::Table& shown, std::size_t rows) {
    if (rows == 0 || shown.rows.size() <= rows) return;
    const std::string more = support::counted(shown.rows.size() - rows, "more row");
    shown.footer = fmt::format("{}; --top 0 shows all.{}{}", more, shown.footer.empty() ? "" : " ",
                               shown.footer);
    shown.rows.resize(rows);
}

}  // namespace

std::span<const Report* const> reports() { return all_reports; }

const Report* report_named(std::string_view name) {
    const auto found = std::find_if(reports().begin(), reports().end(),
                                    [name](const Report* report) { return report->name == name; });
    return found == reports().end() ? nullptr : *found;
}

Tables make_report(const Report& report, Input& input, const Request& request) {
    check_recorded(report, input);
    Tables tables = report.make(input, request);
    const bool for_people = request.format == support::Format::table;
    for (support::Table& each : tables) {
        if (each.rows.empty() && each.footer.empty()) each.footer = "(none)";
        cut(each, request.top.value_or(for_people ? report.rows_for_people : 0));
    }
    return tables;
}

void print_report(const Report& report, Input& input, const Request& request) {
    if (report.write == nullptr) {
        return support::print(make_report(report, input, request), request.format);
    }
    check_recorded(report, input);
    report.write(input, request);
}

}  // namespace trace_run::report
