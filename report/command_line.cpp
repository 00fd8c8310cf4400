#include "report/command_line.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "journal/text.hpp"
#include "support/error.hpp"
#include "support/nearest.hpp"

namespace trace_run::report {
namespace {

using support::Error;

struct Option : OwnOption {
    void (*apply)(CommandLine& line, std::string_view value) = nullptr;  // null for a report's own
};

void set_top(CommandLine& line, std::string_view value) {
    std::uint64_t rows = 0;
    if (!journal::parse_number(value, rows)) {
        throw Error("invalid value '{}' for --top; expected a number of rows, or 0 for all", value);
    }
    line.request.top = rows;
}

void set_ranks(CommandLine& line, std::string_view value) {
    if (!journal::is_rank_list(value)) {
        throw Error("invalid value '{}' for --ranks; expected a list of ranks such as 0,4-7",
                    value);
    }
    line.request.ranks = value;
}

Time parse_time(std::string_view flag, std::string_view value) {
    std::uint64_t nanoseconds = 0;
    if (!journal::parse_duration(value, nanoseconds) || nanoseconds >= Selection::far) {
        throw Error("invalid value '{}' for {}; expected a time such as 1.5, 250ms or 2min", value,
                    flag);
    }
    return static_cast<Time>(nanoseconds);
}

constexpr std::array<Option, 9> common_options{{
    {{"--format", "FORMAT", "table (the default), csv or json"},
     [](CommandLine& line, std::string_view value) {
         line.request.format = support::parse_format(value);
     }},
    {{"--top", "N", "Only the first N rows of each table; 0 for all"}, set_top},
    {{"--ranks", "LIST", "Only these MPI ranks, as in 0,4-7"}, set_ranks},
    {{"--from", "TIME", "Only from this time after the trace's start, as in 1.5 or 250ms"},
     [](CommandLine& line, std::string_view value) {
         line.request.from = parse_time("--from", value);
     }},
    {{"--to", "TIME", "Only up to this time"},
     [](CommandLine& line, std::string_view value) {
         line.request.to = parse_time("--to", value);
     }},
    {{"--jobs", "N", crew::jobs_help, 'j'},
     [](CommandLine& line, std::string_view value) { line.crew.set_jobs(value); }},
    {{"--mpi", "HOW", crew::mpi_help},
     [](CommandLine& line, std::string_view value) { line.crew.set_mpi(value); }},
    {{"--help", "", "Print this help", 'h'},
     [](CommandLine& line, std::string_view) { line.action = CommandLine::Action::help; }},
    {{"--version", "", "Print the version", 'V'},
     [](CommandLine& line, std::string_view) { line.action = CommandLine::Action::version; }},
}};

// The options of `likely`, if there is such a report, come before those of the others.
Option find_option(std::string_view flag, const Report* likely) {
    std::vector<Option> known(common_options.begin(), common_options.end());
    if (likely != nullptr) {
        for (const OwnOption& option : likely->options) known.push_back({option});
    }
    for (const Report* report : reports()) {
        for (const OwnOption& option : report->options) known.push_back({option});
    }
    std::vector<std::string_view> words;
    for (const Option& option : known) {
        if (flag == option.flag || (flag.size() == 2 && flag[1] == option.letter)) return option;
        words.push_back(option.flag.substr(2));
    }
    const std::string_view word = flag.substr(flag.starts_with("--") ? 2 : 1);
    throw Error("unknown option '{}'{}; see trace-report --help", flag,
                support::did_you_mean(word, words, "--"));
}

[[noreturn]] void refuse_report(std::string_view name) {
    std::vector<std::string_view> names;
    for (const Report* report : reports()) names.push_back(report->name);
    throw Error("unknown report '{}'{}; expected one of {}", name,
                support::did_you_mean(name, names), fmt::join(names, ", "));
}

void take_operands(CommandLine& line, const std::vector<std::string>& operands) {
    const Report* first = operands.empty() ? nullptr : report_named(operands[0]);
    if (first != nullptr && first->takes_two_results) {
        if (operands.size() != 3 || operands[1].empty() || operands[2].empty()) {
            throw Error("{0} needs two results; try trace-report {0} DIR_A DIR_B", first->name);
        }
        line.report = first;
        line.request.path = operands[1];
        line.request.second_path = operands[2];
        return;
    }
    if (operands.size() == 3 && first == nullptr) refuse_report(operands[0]);
    if (operands.size() > 2) throw Error("too many arguments; give one report and one result");
    const bool only_a_report =
        operands.size() == 1 && first != nullptr && access(operands[0].c_str(), F_OK) != 0;
    if (operands.empty() || only_a_report || operands.back().empty()) {
        throw Error("no result to read; try trace-report {} DIR, or trace-report --help",
                    only_a_report ? std::string_view(operands[0]) : reports().front()->name);
    }
    line.request.path = operands.back();
    line.report = operands.size() == 2 ? first : reports().front();
    if (line.report == nullptr) refuse_report(operands[0]);
}

void check_options_apply(const Report& report, const Request& request) {
    const auto refuse_if = [&report](bool misplaced, std::string_view flag) {
        if (!misplaced) return;
        throw Error("the {} report does not take {}; leave it out", report.name, flag);
    };
    for (const auto& given : request.own) {
        const auto is_it = [&given](const OwnOption& option) { return option.flag == given.first; };
        refuse_if(std::none_of(report.options.begin(), report.options.end(), is_it), given.first);
    }
    const bool is_of_journals = report.make == nullptr && report.write == nullptr;
    refuse_if(is_of_journals && request.top, "--top");
    refuse_if(is_of_journals && !request.ranks.empty(), "--ranks");
    refuse_if(is_of_journals && request.is_window(), request.from ? "--from" : "--to");
    if (request.to && *request.to <= request.from.value_or(0)) {
        throw Error("--to must be later than {}", request.from ? "--from" : "0");
    }
    if (report.check != nullptr) report.check(request);
}

std::string help_line(const OwnOption& option) {
    const std::string letter = option.letter == 0 ? "" : fmt::format("-{}, ", option.letter);
    return fmt::format("  {:<18} {}\n",
                       fmt::format("{}{} {}", letter, option.flag, option.value_name), option.help);
}

}  // namespace

CommandLine parse_command_line(std::span<const std::string> arguments) {
    CommandLine line;
    std::vector<std::string> operands;
    for (auto next = arguments.begin(); next != arguments.end(); ++next) {
        if (*next == "--") {
            operands.insert(operands.end(), next + 1, arguments.end());
            break;
        }
        if (!next->starts_with('-')) {
            operands.push_back(*next);
            continue;
        }
        // As make takes it: -j4.
        const bool is_glued = next->starts_with("-j") && std::isdigit((*next)[2]) != 0;
        const std::string word = is_glued ? "-j=" + next->substr(2) : *next;
        std::string_view value = word;
        const bool attached = value.find('=') != std::string_view::npos;
        const Option option = find_option(journal::take_until(value, '='),
                                          operands.empty() ? nullptr : report_named(operands[0]));
        if (option.value_name.empty() && attached) throw Error("{} takes no value", option.flag);
        if (!option.value_name.empty() && !attached) {
            if (++next == arguments.end()) throw Error("{} needs a value", option.flag);
            value = *next;
        }
        if (option.apply != nullptr) {
            option.apply(line, value);
        } else {
            line.request.own[option.flag] = value;
        }
        if (line.action != CommandLine::Action::report) return line;
    }
    take_operands(line, operands);
    check_options_apply(*line.report, line.request);
    return line;
}

std::string help_text() {
    std::string text = fmt::format(
        "Usage: trace-report [REPORT] [options] DIR|FILE.otf2\n"
        "       trace-report compare [options] A B\n\n"
        "Reports on a result of trace-run, or on any OTF2 trace. The default is "
        "{}.\nUnder mpirun, the processes share the ranks, and print what one would.\n\nReports:\n",
        reports().front()->name);
    for (const Report* report : reports()) {
        text += fmt::format("  {:<21} {}\n", report->name, report->summary);
    }
    text += "\nOptions:\n";
    for (const Option& option : common_options) text += help_line(option);
    for (const Report* report : reports()) {
        if (!report->options.empty()) text += fmt::format("\nOptions of {}:\n", report->name);
        for (const OwnOption& option : report->options) text += help_line(option);
    }
    return text;
}

}  // namespace trace_run::report
