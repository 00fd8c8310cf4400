#include "report/verdict/verdict.hpp"

#include <fmt/core.h>

#include <set>

#include "report/analysis/analysis.hpp"
#include "support/shell.hpp"
#include "support/units.hpp"

namespace trace_run::report {

namespace {

// As --from takes it: "2", "0.00001".
std::string exact_seconds(Time time) {
    constexpr Time second = 1'000'000'000;
    if (time % second == 0) return std::to_string(time / second);
    const std::string text = fmt::format("{}.{:09}", time / second, time % second);
    return text.substr(0, text.find_last_not_of('0') + 1);
}

}  // namespace

Verdict::Verdict(Input& input, const Request& request)
    : sheet(time_sheet(input, request)),
      efficiencies(efficiencies_of(sheet)),
      shared(shared_processors_in(input, sheet)),
      findings(findings_of(input, sheet, efficiencies, shared)),
      without_events(input.ranks_without_events()),
      is_whole(!request.is_window()) {
    std::set<std::string_view> names;
    std::set<std::uint32_t> all_ranks(without_events.begin(), without_events.end());
    for (const ThreadTime& thread : sheet.threads) {
        const ProcessTime& process = sheet.processes[thread.process];
        names.insert(process.node);
        if (thread.is_main && process.rank) all_ranks.insert(*process.rank);
        if (thread.is_main && !process.rank) ++other_processes;
        if (!process.is_counted) continue;
        threads += thread.is_working() ? 1 : 0;
        mpi_start_and_end += thread.mpi_start_and_end;
    }
    ranks = all_ranks.size();
    nodes = names.size();
    if (sheet.has_events) events = input.analysis().events;
    if (!input.has_own_profile()) return;
    support::Statement row = input.own_profile().query(R"(
            SELECT count(*) FROM chosen_processes
            WHERE finalized = 0 OR (ending <> 'exit' AND (rank IS NOT NULL OR id = (SELECT min(id) FROM processes))))");
    ended_early = row.step() ? row.integer(0) : 0;
    if (!sheet.lacks_ranks) return;
    row = input.own_profile().query("SELECT count(DISTINCT node) FROM chosen_processes");
    if (row.step()) nodes = std::max<std::size_t>(nodes, row.integer(0));
}

std::vector<std::string> run_facts(const Verdict& verdict) {
    using support::counted;
    const TimeSheet& sheet = verdict.sheet;
    std::string who;
    const auto add = [&who](std::size_t count, std::string_view noun,
                            std::string_view plural = "") {
        if (count != 0) who += (who.empty() ? "" : ", ") + counted(count, noun, plural);
    };
    add(verdict.ranks, "rank");
    add(verdict.other_processes, verdict.ranks == 0 ? "process" : "other process",
        verdict.ranks == 0 ? "processes" : "other processes");
    if (verdict.threads > sheet.counted_processes()) add(verdict.threads, "working thread");
    add(sheet.devices.size(), "GPU");
    const std::string extent = !verdict.is_whole      ? " selected"
                               : verdict.events       ? ", " + counted(*verdict.events, "event")
                               : sheet.lacks_partners ? ", from the totals"
                                                      : ", totals only";
    std::vector<std::string> facts{
        fmt::format("{} on {}", who.empty() ? "nothing" : who, counted(verdict.nodes, "node")),
        support::human_duration(sheet.duration) + extent};
    if (verdict.ended_early != 0) {
        facts.push_back(counted(verdict.ended_early, "process", "processes") +
                        " did not end normally");
    }
    return facts;
}

std::vector<std::string> cautions_of(const Verdict& verdict) {
    std::vector<std::string> cautions;
    if (const auto& absent = verdict.without_events; !absent.empty()) {
        std::vector<std::uint32_t> present;
        for (const ProcessTime& process : verdict.sheet.processes) {
            if (process.is_counted && process.rank &&
                !std::binary_search(absent.begin(), absent.end(), *process.rank))
                present.push_back(*process.rank);
        }
        std::sort(present.begin(), present.end());
        cautions.push_back(fmt::format(
            "There are {}. These figures {}.",
            present.empty()
                ? "no events of " + support::named_ranks(absent)
                : fmt::format("events of {}, and none of {}", support::named_ranks(present),
                              support::named_ranks(absent)),
            verdict.sheet.has_events
                ? "are of the events alone, where waiting for a rank without any counts as MPI time"
                : "are from the totals, which do not tell waiting from the other time in MPI"));
    }
    if (const SharedProcessors& shared = verdict.shared; !shared.ranks.empty()) {
        cautions.push_back(
            fmt::format("{} had a processor for only {} of {} time in computation and MPI{}. "
                        "Probably processors were shared, which makes MPI look slow and ranks "
                        "late. Give each rank a core of its own.",
                        ranks_as_subject(shared.ranks), percent_text(shared.had),
                        shared.ranks.size() == 1 ? "its" : "their",
                        verdict.sheet.has_totals ? "" : ", over the whole run"));
    }
    return cautions;
}

std::string left_out_text(const Verdict& verdict) {
    if (verdict.mpi_start_and_end <= 0) return "";
    const auto ranks =
        static_cast<Time>(std::max<std::size_t>(verdict.sheet.counted_processes(), 1));
    return fmt::format("without {} a rank in MPI_Init and MPI_Finalize",
                       support::human_duration(verdict.mpi_start_and_end / ranks));
}

std::string conclusion_of(const Verdict& verdict) {
    if (!verdict.findings.empty()) return "";
    if (verdict.ended_early != 0) {
        return "Nothing stands out before the run's early end; trace-report status says where it "
               "stopped.";
    }
    if (is_too_short_to_judge(verdict.sheet)) return "That is too little time to judge.";
    if (verdict.sheet.lacks_ranks)
        return "Nothing stands out on the ranks that are in these figures.";
    return "The run looks healthy: nothing that was recorded costs much of its time.";
}

std::string command_for(const Finding& finding, const Request& request) {
    std::string command = fmt::format("trace-report {}", finding.next_report);
    if (finding.next_report != "status") {
        if (request.from) command += fmt::format(" --from {}", exact_seconds(*request.from));
        if (request.to) command += fmt::format(" --to {}", exact_seconds(*request.to));
    }
    return fmt::format("{} {}{}", command, request.path.starts_with('-') ? "-- " : "",
                       support::shell_word(request.path));
}

}  // namespace trace_run::report
