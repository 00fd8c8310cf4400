// The verdict, on one screen.
#include <fmt/ranges.h>
#include <unistd.h>

#include "journal/text.hpp"
#include "report/arithmetic.hpp"
#include "report/cells.hpp"
#include "report/report.hpp"
#include "report/verdict/verdict.hpp"
#include "support/output.hpp"
#include "support/terminal.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

constexpr std::size_t findings_on_a_screen = 3;
constexpr std::size_t widest_text = 100;
constexpr OwnOption summary_options[] = {
    {"--tables", "", "Add the main tables, as trace-run --stats does"}};

// Lines after the first are indented as far as the label is long.
std::string paragraph(std::string_view label, std::string_view raw) {
    const std::size_t width = std::min(
        support::terminal_columns(STDOUT_FILENO).value_or(support::default_columns), widest_text);
    const std::string words = support::printable(raw);
    std::string text(label);
    std::size_t column = label.size();
    for (std::string_view rest = words; !rest.empty();) {
        const std::string_view word = journal::take_until(rest, ' ');
        const std::size_t length = support::display_width(word);
        if (column > label.size()) {
            const bool fits = column + 1 + length <= width;
            text += fits ? " " : '\n' + std::string(label.size(), ' ');
            column = fits ? column + 1 : label.size();
        }
        text += word;
        column += length;
    }
    return text + '\n';
}

std::string run_text(const Verdict& verdict) {
    std::string text = fmt::format("{}", fmt::join(run_facts(verdict), "; "));
    return verdict.sheet.program.empty() ? text
                                         : fmt::format("{}: {}", verdict.sheet.program, text);
}

std::string split_text(const Verdict& verdict, const Split& split) {
    std::vector<std::string> parts;
    for (const UseName& name : use_names) {
        const double share = share_of(split[name.use], split.total());
        if (name.use > Use::gpu && share < 0.005) continue;
        if (name.use == Use::waiting && !verdict.sheet.knows_waiting()) continue;
        const bool with_waiting = name.use == Use::mpi && !verdict.sheet.has_events;
        parts.push_back(fmt::format("{} {:.0f}%",
                                    !with_waiting               ? name.label
                                    : verdict.sheet.has_teams() ? "MPI and waiting in it"
                                                                : "MPI and waiting",
                                    100 * share));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

std::string efficiency_text(const Efficiencies& of) {
    const auto shown = [](const std::optional<double>& value) {
        return value ? percent_text(*value) : "-";
    };
    std::vector<std::string> lines;
    if (of.parallel && !of.load_balance && !of.communication) {
        lines.push_back("parallel " + shown(of.parallel));
    } else if (of.parallel) {
        lines.push_back(fmt::format("parallel {} = load balance {} x communication {}",
                                    shown(of.parallel), shown(of.load_balance),
                                    shown(of.communication)));
    }
    if (of.hybrid_parallel) {
        lines.push_back(fmt::format("all threads {}{}", shown(of.hybrid_parallel),
                                    of.openmp ? ", OpenMP " + shown(of.openmp) : ""));
    }
    if (of.device_parallel) {
        lines.push_back(fmt::format("GPUs {} = balance {} x communication {} x orchestration {}",
                                    shown(of.device_parallel), shown(of.device_balance),
                                    shown(of.device_communication), shown(of.orchestration)));
    }
    std::string text;
    for (const std::string& line : lines)
        text += paragraph(text.empty() ? "Efficiency  " : "            ", line);
    return text;
}

std::string verdict_text(const Verdict& verdict, const Request& request) {
    const TimeSheet& sheet = verdict.sheet;
    std::string text = paragraph("Run         ", run_text(verdict));
    text += paragraph("Time        ", split_text(verdict, sheet.main_threads()));
    if (verdict.threads > sheet.counted_processes()) {
        text += paragraph("All threads ", split_text(verdict, sheet.working_threads()));
    }
    if (const std::string left_out = left_out_text(verdict); !left_out.empty()) {
        text += paragraph("            ", fmt::format("({})", left_out));
    }
    text += efficiency_text(verdict.efficiencies);
    for (const std::string& caution : cautions_of(verdict))
        text += paragraph("Caution     ", caution);
    text += '\n';

    const std::size_t top = request.top.value_or(findings_on_a_screen);
    const std::size_t shown =
        top == 0 ? verdict.findings.size() : std::min(top, verdict.findings.size());
    for (std::size_t index = 0; index < shown; ++index) {
        const Finding& finding = verdict.findings[index];
        const std::string label = fmt::format("{}. ", index + 1);
        text += fmt::format("{}{}{:{}}Next: {}\n", index == 0 ? "" : "\n",
                            paragraph(label, finding.text), "", label.size(),
                            support::printable(command_for(finding, request)));
    }
    if (shown < verdict.findings.size()) {
        text += fmt::format("\n{}; --top 0 shows all.\n",
                            support::counted(verdict.findings.size() - shown, "smaller finding"));
    } else if (verdict.findings.empty()) {
        text += paragraph("", conclusion_of(verdict));
    }
    return text;
}

Tables tables_of(const Verdict& verdict) {
    using support::Cell;
    const TimeSheet& sheet = verdict.sheet;
    Tables tables(4);
    tables[0] = {.columns = {{"program"},
                             {"duration_ns"},
                             {"mpi_ranks"},
                             {"other_processes"},
                             {"threads"},
                             {"nodes"},
                             {"gpus"},
                             {"events"},
                             {"mpi_start_and_end_ns"},
                             {"ended_early"},
                             {"healthy"},
                             {"ranks_without_events"},
                             {"ranks_sharing_processors"}},
                 .section = "run"};
    const bool is_healthy = verdict.findings.empty() && verdict.ended_early == 0;
    tables[0].add(
        {sheet.program, sheet.duration, verdict.ranks, verdict.other_processes, verdict.threads,
         verdict.nodes, sheet.devices.size(), verdict.events, verdict.mpi_start_and_end,
         verdict.ended_early,
         is_too_short_to_judge(sheet) || (is_healthy && sheet.lacks_ranks) ? Cell() : is_healthy,
         support::rank_list(verdict.without_events), support::rank_list(verdict.shared.ranks)});

    tables[1] = {.columns = {{"name"}, {"time_ns"}, {"time_percent"}, {"all_threads_ns"}},
                 .section = "time"};
    const Split main = sheet.main_threads();
    const Split all = sheet.working_threads();
    for (const UseName& name : use_names) {
        if (name.use == Use::waiting && !sheet.knows_waiting()) continue;
        tables[1].add(
            {name.key, main[name.use], percent_cell(main[name.use], main.total()), all[name.use]});
    }

    tables[2] = efficiency_table(verdict.efficiencies);
    tables[2].section = "efficiency";

    support::Table& findings = tables[3];
    findings = {.columns = {{"kind"},
                            {"cost_ns"},
                            {"cost_percent"},
                            {"ranks"},
                            {"text"},
                            {"next_report"},
                            {"cause"},
                            {"cause_site"},
                            {"worst_start_ns"},
                            {"worst_end_ns"}},
                .section = "findings"};
    Place::add_columns(findings);
    for (const Finding& finding : verdict.findings) {
        const bool has_worst = finding.worst.location != none;
        std::vector<Cell> cells{finding.kind,
                                finding.cost,
                                100 * finding.share,
                                support::rank_list(finding.ranks),
                                finding.text,
                                finding.next_report,
                                finding.cause ? finding.cause->name : Cell(),
                                finding.cause ? finding.cause->site : Cell(),
                                has_worst ? finding.worst.begin : Cell(),
                                has_worst ? finding.worst.end : Cell()};
        finding.place.add_cells(cells);
        findings.add(std::move(cells));
    }
    return tables;
}

void print_main_tables(Input& input, Request request) {
    constexpr std::size_t rows = 10;
    request.top = request.top.value_or(rows);
    for (const Report* report : reports()) {
        if (report->in_stats == Report::Stats::never ||
            (report->needs && !input.may_have_recorded(journal::bit(*report->needs))))
            continue;
        if (report->in_stats == Report::Stats::with_events && !input.has_trace()) continue;
        Tables tables = make_report(*report, input, request);
        std::erase_if(tables, [](const support::Table& table) { return table.rows.empty(); });
        if (tables.empty() && report != &calls_report) continue;
        support::write_output(fmt::format("\n== {}: {}\n", report->name, report->summary));
        support::print(tables.empty() ? make_report(*report, input, request) : tables,
                       request.format);
    }
}

void print_summary(Input& input, const Request& request) {
    const Verdict verdict(input, request);
    if (request.format == support::Format::table) {
        support::write_output(verdict_text(verdict, request));
        if (request.has("--tables")) print_main_tables(input, request);
        return;
    }
    Tables tables = tables_of(verdict);
    std::vector<std::vector<support::Cell>>& findings = tables.back().rows;
    if (request.top.value_or(0) != 0) findings.resize(std::min(findings.size(), *request.top));
    support::print(tables, request.format);
}

void check_summary(const Request& request) {
    if (request.has("--tables") && request.format != support::Format::table) {
        throw support::Error("--tables is for people; ask for each report by name to get it as {}",
                             support::name_of(request.format));
    }
}

}  // namespace

const Report summary_report{
    .name = "summary",
    .summary = "Where the time went, and whose fault that is",
    .write = print_summary,
    .options = summary_options,
    .check = check_summary,
};

}  // namespace trace_run::report
