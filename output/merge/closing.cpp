#include "output/merge/closing.hpp"

#include <algorithm>
#include <csignal>

#include "journal/layout.hpp"
#include "output/merge/status.hpp"
#include "support/say.hpp"
#include "support/shell.hpp"
#include "support/units.hpp"

namespace trace_run::output {
namespace {

namespace layout = journal::layout;
using support::counted;
using support::human_duration;
using support::named_ranks;
using support::say;

// Scripts end their helpers by signals as a matter of course, so that is news only after a failure.
bool has_died(const Standing& standing, const Run& run) {
    if (standing.ending == "running") return false;
    if (standing.rank) return standing.ending != "exit" || !standing.has_finalized;
    const bool has_failed = !run.command || run.command->status != 0;
    return has_failed && standing.ending != "exit" && standing.status != SIGPIPE;
}

// A rank's death is the cause of its launcher script's, and a thread that ended a process its own.
const Standing* first_to_die(std::span<const Standing> standings, const Run& run) {
    const auto order = [](const Standing& standing) {
        return std::tuple(!standing.rank, standing.end_ns, !standing.ended_process);
    };
    const Standing* first = nullptr;
    for (const Standing& standing : standings) {
        if (has_died(standing, run) && (first == nullptr || order(standing) < order(*first)))
            first = &standing;
    }
    return first;
}

// The moment of a death without notice is known only roughly, and Hydra kills all ranks at once.
std::vector<std::uint32_t> killed_along_with(const Standing& first,
                                             std::span<const Standing> standings) {
    constexpr std::uint64_t roughly_ns = 300'000'000;
    std::vector<std::uint32_t> ranks;
    for (const Standing& other : standings) {
        if (first.ending == "unknown" && other.ending == "unknown" && other.rank && other.is_main &&
            other.end_ns <= first.end_ns + roughly_ns) {
            ranks.push_back(*other.rank);
        }
    }
    return ranks;
}

bool say_who_died(const Run& run, std::span<const Standing> standings) {
    const Standing* first = first_to_die(standings, run);
    if (first == nullptr) return false;
    std::string how = (first->ending == "unknown" ? "was " : "") + first->fate();
    if (first->ending == "exit") how += " without MPI_Finalize";
    const std::string where = first->call.empty()
                                  ? "outside all traced calls"
                                  : fmt::format("in {} at {}", first->call, first->site);
    const auto deaths = std::count_if(
        standings.begin(), standings.end(),
        [&](const Standing& standing) { return standing.is_main && has_died(standing, run); });
    if (const std::vector ranks = killed_along_with(*first, standings); ranks.size() > 1) {
        say("{} were {} after {}, too close together to tell which was first", named_ranks(ranks),
            first->fate(), human_duration(first->end_ns));
    } else {
        say("{}{} {} after {}, {}", deaths > 1 ? "first, " : "", first->who(), how,
            human_duration(first->end_ns), where);
    }
    if (const std::string circle = find_circle(standings); !circle.empty()) {
        say("these ranks were each waiting for the next, as in a deadlock: {}", circle);
    }
    return true;
}

void say_clock_uncertainty(const Timeline& timeline) {
    if (timeline.nodes().size() < 2) return;
    std::int64_t worst_ns = 0;
    std::size_t unbounded = 0;
    for (const Timeline::Node& node : timeline.nodes()) {
        worst_ns = std::max(worst_ns, node.uncertainty_ns.value_or(0));
        unbounded += node.uncertainty_ns ? 0 : 1;
    }
    if (const std::size_t bounded = timeline.nodes().size() - unbounded; bounded > 1) {
        say("the clocks of {} nodes are corrected to within {}", bounded,
            human_duration(static_cast<std::uint64_t>(worst_ns)));
    }
    if (unbounded != 0) {
        say("the times of {} rest on the wall clock, for lack of communication in both directions",
            counted(unbounded, "node"));
    }
}

std::string who_took_part(const Run& run) {
    std::uint64_t others = 0;
    for (const Source& source : run.sources) {
        if (source.outline.rank.size == 0) others += source.outline.processes.size();
    }
    if (run.roster.ranks == 0) return counted(others, "process", "processes");
    std::string text = counted(run.roster.ranks, "rank");
    if (run.roster.jobs.size() > 1) text += fmt::format(" in {} jobs", run.roster.jobs.size());
    return others == 0 ? text
                       : fmt::format("{} and {}", text,
                                     counted(others, "other process", "other processes"));
}

void say_result(const Run& run, const fs::path& result) {
    const std::string opening =
        fmt::format("{}, {}", who_took_part(run), human_duration(run.timeline.run_ns()));
    if (!run.has_trace())
        return say("{}: totals in {}", opening, (result / layout::profile).native());
    std::uint64_t bytes = 0;
    for (const Source& source : run.sources) {
        for (const LaneSummary& lane : source.outline.lanes) bytes += lane.bytes;
    }
    say("{}, {} ({}): {}", opening, counted(run.events(), "event"), support::human_bytes(bytes),
        (result / layout::anchor).native());
}

}  // namespace

void say_closing_lines(const Run& run, support::Database& profile, const fs::path& result,
                       bool quiet) {
    const bool someone_died = !quiet && say_who_died(run, read_standings(profile));
    for (support::Statement notes = profile.query("SELECT text FROM notes"); notes.step();) {
        support::say_text(notes.text(0));
    }
    if (quiet || run.sources.empty()) return;
    say_clock_uncertainty(run.timeline);
    say_result(run, result);
    const bool has_calls = profile.integer("SELECT count(*) FROM totals") != 0;
    if (!has_calls && profile.integer("SELECT count(*) FROM gpu_totals") != 0) {
        say("next: trace-report nsys_stats {}", support::shell_word(result.native()));
    } else if (!has_calls && profile.integer("SELECT count(*) FROM path_totals") != 0) {
        say("next: trace-report hotspots {}", support::shell_word(result.native()));
    } else if (!has_calls) {
        say("no call was recorded: the command called nothing that is traced ({})", [&] {
            support::Statement row = profile.query("SELECT apis FROM run");
            return row.step() ? row.text(0) : "";
        }());
    } else {
        say("next: trace-report {}{}", someone_died ? "status " : "",
            support::shell_word(result.native()));
    }
}

}  // namespace trace_run::output
