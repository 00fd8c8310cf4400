#include <fmt/core.h>

#include <cctype>

#include "report/export/target.hpp"
#include "report/html/parts.hpp"
#include "support/installation.hpp"
#include "support/shell.hpp"
#include "support/units.hpp"

namespace trace_run::report::html {
namespace {

constexpr std::size_t most_findings = 20;
constexpr std::size_t most_notes = 30;

std::string capitalised(std::string_view words) {
    std::string text(words);
    if (!text.empty())
        text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
    return text;
}

Json uses_of(const TimeSheet& sheet) {
    Json uses = Json::array();
    const Split main = sheet.main_threads();
    for (const UseName& name : use_names) {
        const std::string label = name.use == Use::mpi && !sheet.has_events ? "MPI and waiting"
                                  : name.use == Use::waiting && !sheet.has_teams()
                                      ? "Waiting in MPI"
                                  : name.use == Use::compute ? "Computation"
                                  : name.use == Use::memory  ? "Allocation"
                                  : name.use == Use::gpu     ? "GPU calls"
                                                             : capitalised(name.label);
        uses.push_back({{"key", name.key}, {"label", label}, {"time", main[name.use]}});
    }
    return uses;
}

Json efficiencies_in_brief(const Efficiencies& of) {
    Json shown = Json::array();
    const auto add = [&shown](const std::optional<double>& value, const char* label,
                              const char* help) {
        if (value) shown.push_back({{"label", label}, {"value", *value}, {"help", help}});
    };
    add(of.parallel, "Parallel efficiency", "Load balance times communication");
    add(of.load_balance, "Load balance", "The ranks' mean time outside MPI, over the most");
    add(of.communication, "Communication", "The most time outside MPI, over the elapsed time");
    add(of.hybrid_parallel, "All threads", "The threads' useful time, over all their time");
    add(of.openmp, "OpenMP", "What barriers, locks and serial parts leave of the threads' time");
    add(of.device_parallel, "GPUs busy", "The GPUs' mean time in kernels, over the elapsed time");
    return shown;
}

Json finding_entry(const Contents& contents, const Finding& finding, const Request& request,
                   const LaneOrder& lanes) {
    Json entry{{"text", finding.text.size() > 2000 ? contents.text(finding.text) : finding.text},
               {"command", command_for(finding, request)},
               {"worst", nullptr}};
    if (const Span& worst = finding.worst; worst.location != none) {
        const Index lane = lanes.numbers[worst.location];
        entry["worst"] = {{"lane", lane == none ? Json() : Json(lane)},
                          {"begin", worst.begin},
                          {"end", worst.end}};
    }
    return entry;
}

void write_run(Contents& contents, const Verdict& verdict, Input& input, const Request& request) {
    Json& json = contents.json;
    json["title"] = contents.text(verdict.sheet.program.empty() ? result_name(request.path)
                                                                : verdict.sheet.program);
    json["facts"] = run_facts(verdict);
    if (!request.ranks.empty())
        json["facts"].push_back(contents.text("only ranks " + request.ranks));
    json["command"] = "";
    if (input.has_own_profile()) {
        support::Statement first = input.own_profile().query(
            "SELECT command FROM chosen_processes ORDER BY rank IS NULL, rank, id");
        if (first.step()) json["command"] = contents.text(first.text(0));
    } else if (!input.trace().creator().empty()) {
        json["facts"].push_back(contents.text("recorded by " + input.trace().creator()));
    }
    json["result"] =
        support::shell_word((request.path.starts_with('-') ? "./" : "") + request.path);
    json["chosenRanks"] = request.ranks;
    json["version"] = support::version();

    std::vector<std::string> notes = cautions_of(verdict);
    for (std::string& note : input.notes()) notes.push_back(std::move(note));
    if (notes.size() > most_notes) {
        const std::size_t more = notes.size() - most_notes;
        notes.resize(most_notes);
        notes.push_back(fmt::format("trace-report prints {}", support::counted(more, "more note")));
    }
    if (!input.has_trace())
        notes.emplace_back(
            "this result has only totals; trace-run --mode trace records a timeline");
    json["notes"] = Json::array();
    for (const std::string& note : notes)
        json["notes"].push_back(note.size() > 1000 ? contents.text(note) : note);
}

void write_processes(Contents& contents, const TimeSheet& sheet) {
    std::vector<const ThreadTime*> threads;
    for (const ThreadTime& thread : sheet.threads) {
        if (thread.is_main && sheet.is_counted(thread)) threads.push_back(&thread);
    }
    std::stable_sort(threads.begin(), threads.end(), [&sheet](const auto* one, const auto* other) {
        return sheet.processes[one->process].rank < sheet.processes[other->process].rank;
    });
    contents.json["allProcesses"] = threads.size();
    threads.resize(std::min(threads.size(), contents.budget.lanes));
    Json& entries = contents.json["processes"] = Json::array();
    for (const ThreadTime* thread : threads) {
        const ProcessTime& process = sheet.processes[thread->process];
        Json times = Json::array();
        for (const UseName& name : use_names) times.push_back(thread->split[name.use]);
        entries.push_back({{"name", process.rank ? fmt::format("Rank {}", *process.rank)
                                                 : contents.text(process.name)},
                           {"host", contents.text(process.node)},
                           {"rank", process.rank ? Json(*process.rank) : Json()},
                           {"times", std::move(times)}});
    }
}

}  // namespace

void write_verdict(Contents& contents, const Verdict& verdict, Input& input, const Request& request,
                   const LaneOrder& lanes) {
    write_run(contents, verdict, input, request);
    write_processes(contents, verdict.sheet);
    Json findings = Json::array();
    for (const Finding& finding : verdict.findings) {
        if (findings.size() < most_findings)
            findings.push_back(finding_entry(contents, finding, request, lanes));
    }
    contents.json["verdict"] = {{"uses", uses_of(verdict.sheet)},
                                {"aside", capitalised(left_out_text(verdict))},
                                {"efficiencies", efficiencies_in_brief(verdict.efficiencies)},
                                {"findings", std::move(findings)},
                                {"conclusion", conclusion_of(verdict)}};
}

}  // namespace trace_run::report::html
