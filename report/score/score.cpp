// The score report: how large a trace would be, what makes it so, and what a filter would save.
#include <cmath>

#include "filter/file.hpp"
#include "report/cells.hpp"
#include "report/score/reports.hpp"
#include "report/score/score_text.hpp"
#include "support/error.hpp"
#include "support/output.hpp"
#include "support/terminal.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

using support::Unit;

constexpr std::array<OwnOption, 5> score_options{{
    {"--regions", "", "Also one row for each region", 'r'},
    {"--mangled", "", "Name the regions as the linker does", 'm'},
    {"--filter", "FILE", "Show what this Score-P filter would leave", 'f'},
    {"--propose", "", "Print a filter for the short regions that fill the trace", 'g'},
    {"--shorter-than", "T", "For --propose: what is short (10us; 1us for Score-P's profile)"},
}};

constexpr double least_proposed_share = 0.01;

std::optional<std::uint64_t> shorter_than_ns(const Request& request) {
    if (!request.has("--shorter-than")) return std::nullopt;
    const std::string& value = request.own.at("--shorter-than");
    std::uint64_t nanoseconds = 0;
    if (!journal::parse_duration(value, nanoseconds)) {
        throw support::Error("invalid value '{}' for --shorter-than; expected a time such as 5us",
                             value);
    }
    return nanoseconds;
}

void check_score(const Request& request) {
    if (shorter_than_ns(request) && !request.has("--propose")) {
        throw support::Error("--shorter-than is for --propose; give both or neither");
    }
    if (request.has("--propose") && (request.has("--filter") || request.has("--regions") ||
                                     request.format != support::Format::table)) {
        throw support::Error("--propose prints a filter file; leave out -f, -r and --format");
    }
}

std::string proposed_filter(const Scores& scores, std::uint64_t short_ns) {
    const Score all = scores.groups().front();
    Score saved;
    std::string rules;
    for (const Score& score : scores.regions()) {
        const double visit_ns =
            std::max(score.seconds, score.region_seconds) * 1e9 / std::max(score.visits, 1.0);
        const double share = score.max_bytes() / all.max_bytes();
        // Without the functions that lead to communication, its call paths would say little.
        if (!scores.is_expendable(score) || score.type == "COM" || score.visits == 0 ||
            share < least_proposed_share || visit_ns >= static_cast<double>(short_ns)) {
            continue;
        }
        saved.add(score);
        const std::string& mangled = score.region->mangled_name;
        const bool is_mangled = !mangled.empty() && mangled != score.name;
        rules += fmt::format("  # {}: {:.1f}% of max_buf, {} a visit\n  EXCLUDE {}{}\n",
                             support::printable(score.name), 100 * share,
                             support::human_duration(std::llround(visit_ns)),
                             is_mangled ? "MANGLED " : "",
                             filter::pattern_for(is_mangled ? mangled : score.name));
    }
    return fmt::format(
        "# The regions that take at least {:.0f}% of max_buf and less than {} a visit.\n# {}\n"
        "SCOREP_REGION_NAMES_BEGIN\n{}SCOREP_REGION_NAMES_END\n",
        100 * least_proposed_share, support::human_duration(short_ns),
        rules.empty() ? "There are none that a filter can take away."
                      : fmt::format("Without them the trace is {:.0f}% smaller.",
                                    100 * saved.total_bytes() / all.total_bytes()),
        rules);
}

support::Cell whole_cell(double amount) { return std::llround(std::clamp(amount, 0.0, 9e18)); }

support::Table exact_scores(const ScoreSection& section, double all_seconds) {
    support::Table table{.columns = {{"type"},
                                     {"region"},
                                     {"filtered", "", Unit::flag},
                                     {"trace_bytes", "", Unit::bytes},
                                     {"max_buf_bytes", "", Unit::bytes},
                                     {"visits", "", Unit::count},
                                     {"hits", "", Unit::count},
                                     {"time_ns", "", Unit::nanoseconds},
                                     {"time_percent", "", Unit::percent},
                                     {"time_per_visit_ns", "", Unit::nanoseconds}},
                         .section = std::string(section.name)};
    for (const Score& score : section.rows) {
        const double ns = score.seconds * 1e9;
        table.add({score.type, score.name, score.mark == Score::Mark::goes,
                   whole_cell(score.total_bytes()), whole_cell(score.max_bytes()),
                   whole_cell(score.visits), whole_cell(score.hits), whole_cell(ns),
                   ratio_cell(100 * score.seconds, all_seconds), ratio_cell(ns, score.visits)});
    }
    return table;
}

std::vector<ScoreSection> sections_for(Scores& scores, const Request& request) {
    std::vector<ScoreSection> sections{{"groups", scores.groups()}};
    if (request.has("--filter")) {
        const filter::File file(request.own.at("--filter"));
        for (Score& group : sections.front().rows) group.mark = Score::Mark::stays;
        sections.push_back({"filtered", scores.apply(file.rules())});
    }
    if (request.has("--regions")) sections.push_back({"regions", scores.regions()});
    for (auto& [name, rows, rows_left_out] : sections) {
        if (request.top.value_or(0) != 0 && rows.size() > *request.top) {
            rows_left_out = rows.size() - *request.top;
            rows.resize(*request.top);
        }
        for (Score& score : rows) {
            const bool has_mangled = score.region != nullptr && !score.region->mangled_name.empty();
            if (has_mangled && request.has("--mangled")) score.name = score.region->mangled_name;
        }
    }
    return sections;
}

void write_score(Input& input, const Request& request) {
    const CubeSource source = open_cube(input, request);
    Scores scores(source);
    if (request.has("--propose")) {
        // trace-run folds what takes under 1 us anyway.
        const std::uint64_t usual_ns = source.is_ours ? 10'000 : 1000;
        return support::write_output(
            proposed_filter(scores, shorter_than_ns(request).value_or(usual_ns)));
    }
    const std::vector<ScoreSection> sections = sections_for(scores, request);
    if (request.format == support::Format::table) {
        const Score& all = sections[request.has("--filter") ? 1 : 0].rows.front();
        return support::write_output(fmt::format("{}\n{}", estimates_text(all, source),
                                                 scores_text(sections, scores.has_hits())));
    }
    Tables tables;
    for (const ScoreSection& section : sections) {
        tables.push_back(exact_scores(section, sections.front().rows.front().seconds));
    }
    support::print(tables, request.format);
}

}  // namespace

const Report score_report{
    .name = "score",
    .summary = "How large a trace would be, and what a filter would save; also of a profile.cubex",
    .write = write_score,
    .options = score_options,
    .check = check_score,
};

}  // namespace trace_run::report
