// nsys's table of launches: how long the call took, how long the kernel waited, how long it ran.
#include "report/gpu/launches.hpp"
#include "report/gpu/reports.hpp"
#include "report/gpu/statistics.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

struct Phases {
    Statistics total;
    Statistics call;
    Statistics queue;
    Statistics kernel;

    void add(const LaunchedWork& work) {
        const auto span = [](Time from, Time to) { return static_cast<std::uint64_t>(to - from); };
        total.add(span(work.launch.enter, std::max(work.launch.leave, work.end)));
        call.add(span(work.launch.enter, work.launch.leave));
        if (work.start > work.launch.leave) queue.add(span(work.launch.leave, work.start));
        kernel.add(span(0, work.duration));
    }
};

// By OTF2's id of a location. Only a profile has them. One that threads have shared gives its
// first.
auto pids_and_tids(Input& input) {
    std::map<std::uint64_t, std::pair<support::Cell, support::Cell>> found;
    if (!input.has_own_profile()) return found;
    for (auto row = input.own_profile().query(R"(
             SELECT location, pid, tid FROM threads JOIN processes ON processes.id = threads.process
             WHERE location IS NOT NULL ORDER BY threads.id)");
         row.step();) {
        found.try_emplace(row.integer(0), row.integer(1), row.integer(2));
    }
    return found;
}

Tables make_kernel_exec(Input& input, const Request& /*request*/) {
    using support::Unit;
    Trace& trace = input.trace();
    const Definitions& defs = trace.definitions();
    const Gpus gpus(defs);
    // By thread, device, function and kernel.
    std::map<std::tuple<Index, Index, Index, std::string_view>, Phases> groups;
    std::uint64_t unlinked = 0;
    for (const LaunchedWork& work : read_launched_work(trace, gpus)) {
        if (work.kind != GpuOperation::Kind::kernel || !trace.selection().contains(work.start))
            continue;
        if (work.launch.location == none) {
            ++unlinked;
        } else {
            groups[{work.launch.location, work.device, work.launch.region, work.name}].add(work);
        }
    }
    std::vector<decltype(groups)::value_type*> rows;
    for (auto& group : groups) rows.push_back(&group);
    std::stable_sort(rows.begin(), rows.end(), [](const auto* a, const auto* b) {
        return a->second.total.mean() > b->second.total.mean();
    });

    support::Table table{{{"rank", defs.ranks != 0 ? "Rank" : "", Unit::number},
                          {"pid", "PID", Unit::number},
                          {"tid", "TID", Unit::number}}};
    Gpus::add_columns(table, "device", "DevId");
    table.columns.insert(table.columns.end(), {{"count", "Count", Unit::count},
                                               {"queued_count", "QCount", Unit::count}});
    for (const auto& [heading, key] :
         {std::pair("T", "total_"), {"A", "api_"}, {"Q", "queue_"}, {"K", "kernel_"}}) {
        Statistics::add_columns(table, Statistics::Of::time, heading, key);
    }
    table.columns.insert(table.columns.end(), {{"api_name", "API Name"}, {"name", "Kernel Name"}});
    auto threads = pids_and_tids(input);
    for (auto* row : rows) {
        const auto& [location, device, region, name] = row->first;
        Phases& phases = row->second;
        const auto& [pid, tid] = threads[defs.locations[location].id];
        std::vector<support::Cell> cells{defs.rank_of(location), pid, tid};
        gpus.add_cells(cells, device);
        cells.insert(cells.end(), {phases.total.count, phases.queue.count});
        for (Statistics* each : {&phases.total, &phases.call, &phases.queue, &phases.kernel}) {
            each->add_cells(cells, Statistics::Of::time);
        }
        cells.insert(cells.end(), {defs.regions[region].name, name});
        table.add(std::move(cells));
    }
    if (unlinked != 0) {
        trace.note("the trace has no launching call for " + support::counted(unlinked, "kernel") +
                   ", which this table leaves out");
    }
    return {std::move(table)};
}

}  // namespace

const Report cuda_kern_exec_sum_report{
    .name = "cuda_kern_exec_sum",
    .summary = "For each kernel: time in the launch, in the queue and on the GPU",
    .make = make_kernel_exec,
    .needs = journal::Api::cuda,
};

}  // namespace trace_run::report
