// Who copied how much to whom.
#include "report/cells.hpp"
#include "report/gpu/operations.hpp"
#include "report/gpu/reports.hpp"

namespace trace_run::report {
namespace {

struct GpuTraffic {
    std::uint64_t copies = 0;
    std::uint64_t bytes = 0;
    Time time = 0;
};

Tables make_gpu_matrix(Input& input, const Request& /*request*/) {
    using support::Unit;
    const Gpus gpus(input.trace().definitions());
    using Route = std::pair<Index, Index>;
    std::map<Route, GpuTraffic> routes;
    read_operations(input.trace(), gpus, [&](const GpuOperation& work) {
        if (work.kind != GpuOperation::Kind::copy ||
            !input.trace().selection().contains(work.start))
            return;
        GpuTraffic& traffic = routes[{work.source, work.target}];
        ++traffic.copies;
        traffic.bytes += work.bytes;
        traffic.time += work.duration;
    });
    std::vector<std::pair<Route, GpuTraffic>> rows(routes.begin(), routes.end());
    std::stable_sort(rows.begin(), rows.end(),
                     [](const auto& a, const auto& b) { return a.second.bytes > b.second.bytes; });

    support::Table table;
    Gpus::add_columns(table, "source", "From");
    Gpus::add_columns(table, "target", "To");
    table.columns.insert(table.columns.end(),
                         {{"copies", "Copies", Unit::count},
                          {"bytes", "Bytes", Unit::bytes},
                          {"time_ns", "Time", Unit::nanoseconds},
                          {"bytes_per_second", "Bandwidth", Unit::bytes_per_second}});
    for (const auto& [route, traffic] : rows) {
        std::vector<support::Cell> cells;
        gpus.add_cells(cells, route.first);
        gpus.add_cells(cells, route.second);
        cells.insert(cells.end(), {traffic.copies, traffic.bytes, traffic.time,
                                   ratio_cell(1e9 * static_cast<double>(traffic.bytes),
                                              static_cast<double>(traffic.time))});
        table.add(std::move(cells));
        if (route.first == Gpus::unknown || route.second == Gpus::unknown) {
            table.footer =
                "unknown: a GPU that the process cannot see, and whose owner was not traced.";
        }
    }
    return {std::move(table)};
}

}  // namespace

const Report gpu_matrix_report{
    .name = "gpu_matrix",
    .summary = "Bytes and bandwidth from device to device",
    .make = make_gpu_matrix,
    .needs = journal::Api::cuda,
};

}  // namespace trace_run::report
