// How each rank spent its time, and how efficient they were together.
#include <fmt/core.h>

#include <cctype>

#include "report/report.hpp"
#include "report/verdict/efficiencies.hpp"

namespace trace_run::report {
namespace {

constexpr OwnOption ranks_options[] = {
    {"--threads", "", "One row for each thread, not only the main ones"}};

Tables make_ranks(Input& input, const Request& request) {
    using support::Unit;
    const TimeSheet sheet = time_sheet(input, request);
    const bool knows_waiting = sheet.knows_waiting();
    const bool by_thread = request.has("--threads");
    Split all;
    std::vector<std::vector<const ThreadTime*>> threads(sheet.processes.size());
    for (const ThreadTime& thread : sheet.threads) {
        auto& own = threads[thread.process];
        own.insert(thread.is_main ? own.begin() : own.end(), &thread);
        if (thread.is_main || by_thread) all.add(thread.split);
    }

    support::Table table{{{"rank", "Rank", Unit::number},
                          {"thread", by_thread ? "Thread" : "", Unit::number},
                          {"total_ns", "Total", Unit::nanoseconds}}};
    for (const UseName& name : use_names) {
        // People are spared the columns that hold next to nothing.
        std::string heading(1000 * all[name.use] > all.total() ? name.label : "");
        if (!heading.empty()) heading[0] = static_cast<char>(std::toupper(heading[0]));
        table.columns.push_back({fmt::format("{}_ns", name.key), heading, Unit::nanoseconds});
    }
    table.columns.insert(table.columns.end(), {{"mpi_start_and_end_ns", ""},
                                               {"messages", ""},
                                               {"bytes", ""},
                                               {"threads", ""},
                                               {"node", "Node"},
                                               {"process", ""}});
    for (Index index = 0; index < threads.size(); ++index) {
        const ProcessTime& process = sheet.processes[index];
        for (std::size_t number = 0; number < threads[index].size() && (by_thread || number == 0);
             ++number) {
            const ThreadTime& thread = *threads[index][number];
            std::vector<support::Cell> cells{process.rank, number, thread.split.total()};
            for (const UseName& name : use_names) {
                const bool is_known = knows_waiting || name.use != Use::waiting;
                cells.emplace_back(is_known ? std::optional(thread.split[name.use]) : std::nullopt);
            }
            cells.insert(cells.end(),
                         {thread.mpi_start_and_end, process.messages_sent, process.bytes_sent,
                          threads[index].size(), process.node, process.name});
            table.add(std::move(cells));
        }
    }
    if (!sheet.has_events)
        table.footer =
            fmt::format("MPI includes the waiting; {} tells them apart.", sheet.fuller_run());
    return {std::move(table)};
}

Tables make_efficiency(Input& input, const Request& request) {
    return {efficiency_table(efficiencies_of(time_sheet(input, request)))};
}

}  // namespace

const Report ranks_report{
    .name = "ranks",
    .summary = "Each rank's time in computation, MPI, waiting, I/O, locks and GPU",
    .make = make_ranks,
    .rows_for_people = 64,
    .options = ranks_options,
};

const Report efficiency_report{
    .name = "efficiency",
    .summary = "The POP efficiencies: load balance, communication, threads, GPUs",
    .make = make_efficiency,
};

}  // namespace trace_run::report
