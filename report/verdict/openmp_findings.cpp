// The rules about OpenMP's teams.
#include <fmt/core.h>

#include "journal/openmp.hpp"
#include "report/arithmetic.hpp"
#include "report/openmp/constructs.hpp"
#include "report/verdict/findings.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

using support::human_duration;

constexpr double least_share_of_barriers = 0.1;
constexpr double least_serial_share = 0.25;
// A program that is hardly ever in a region merely uses a library that has OpenMP.
constexpr double least_share_of_regions = 0.02;
// What it takes to wake a team and to gather it again, or little more.
constexpr Time brief_region = 30'000;

std::string opening(double share, Time cost) {
    return fmt::format("{} of the threads' time ({})", percent_text(share), human_duration(cost));
}

// Those whose threads wait at least a fifth as long as any.
std::vector<std::uint32_t> waiting_ranks(const Constructs& constructs, const Construct& region) {
    std::map<std::uint32_t, Time> waits;
    Time most = 0;
    for (const auto& [process, threads] : region.shares) {
        const std::optional<std::uint32_t> rank = constructs.processes.at(process).rank;
        if (!rank) continue;
        for (const auto& entry : threads)
            most = std::max(most, waits[*rank] += entry.second.waited);
    }
    std::vector<std::uint32_t> ranks;
    for (const auto& [rank, waited] : waits) {
        if (5 * waited >= most) ranks.push_back(rank);
    }
    return ranks;
}

// The totals count a thread's time in MPI as work.
bool is_busy_in_mpi(const TimeSheet& sheet, std::optional<std::uint32_t> rank,
                    const RegionFigures& of) {
    return of.worst_thread == 0 &&
           std::any_of(sheet.threads.begin(), sheet.threads.end(), [&](const ThreadTime& thread) {
               return thread.is_main && sheet.processes[thread.process].rank == rank &&
                      thread.mpi_in_regions > 0 && thread.mpi_in_regions >= of.worst_excess;
           });
}

void explain_waiting(const TimeSheet& sheet, const Constructs& constructs, const RegionFigures& of,
                     Finding& finding) {
    const auto instances = static_cast<Time>(std::max<std::uint64_t>(of.instances, 1));
    const double explained = static_cast<double>(of.imbalance) * of.team_size();
    const bool is_one_threads_fault =
        2 * explained >= static_cast<double>(of.waited) && 20 * of.imbalance >= of.most_busy;
    // In a region that is all overhead, any difference in work looks large.
    const bool is_overhead =
        of.time < brief_region * instances && (!is_one_threads_fault || 4 * of.most_busy < of.time);
    const std::optional<std::uint32_t> rank = constructs.processes.at(of.worst_process).rank;
    if (is_overhead) {
        finding.kind = "tiny_regions";
        finding.text += fmt::format(
            " It is opened {} for {} each, which is little more than it takes to start a team. "
            "Fewer, larger regions would cost far less.",
            support::counted(of.instances, "time"), human_duration(of.time / instances));
    } else if (is_one_threads_fault && is_busy_in_mpi(sheet, rank, of)) {
        finding.text += fmt::format(" They wait for {}, which is in MPI meanwhile.",
                                    thread_in_words(rank, of.worst_thread));
    } else if (is_one_threads_fault) {
        finding.text += fmt::format(
            " The work is in imbalance: {} has {} more than its team's mean. Share it out evenly, "
            "or schedule it dynamically.",
            thread_in_words(rank, of.worst_thread), human_duration(of.worst_excess));
    } else {
        finding.text +=
            " The threads have about as much work in all, so the imbalance moves from one to "
            "another, or there is too little work between barriers.";
    }
}

// A rank that is late because its main thread waits for its team: the team is the cause.
bool blames_barrier(const Finding& finding) {
    if (!finding.cause || !journal::openmp::is_directive(finding.cause->name)) return false;
    const auto kind = journal::openmp::construct_named(finding.cause->name);
    return journal::openmp::is_wait(kind) && !journal::openmp::is_lock_wait(kind);
}

void find_waiting(const Evidence& evidence, std::vector<Finding>& findings) {
    Time waited =
        std::transform_reduce(evidence.sheet.threads.begin(), evidence.sheet.threads.end(), Time{0},
                              std::plus(), [&](const ThreadTime& thread) {
                                  return evidence.sheet.is_counted(thread) ? thread.at_barriers : 0;
                              });
    // A wait that never ended is a finding of its own.
    for (const auto& [key, spot] : evidence.sheet.spots) {
        if (spot.is_openmp && spot.activity == Activity::thread_barrier)
            waited -= std::min(waited, spot.unfinished);
    }
    const double share = share_of(waited, evidence.threads);
    const bool holds_up_ranks = std::any_of(findings.begin(), findings.end(), blames_barrier);
    if (share < least_share_of_barriers && !holds_up_ranks) return;
    Input& input = evidence.input;
    const Constructs in_events =
        evidence.sheet.has_events ? constructs_in(input.trace(), input.analysis()) : Constructs{};
    const Constructs constructs =
        evidence.sheet.has_totals ? constructs_in(input.own_profile()) : in_events;
    const std::pair<const Place, Construct>* worst = nullptr;
    RegionFigures figures;
    Time all = 0;
    for (const auto& entry : constructs.by_place) {
        if (!Constructs::is_region(entry.second)) continue;
        const RegionFigures own = constructs.figures_of(entry.second);
        all += own.waited;
        if (worst != nullptr && own.waited <= figures.waited) continue;
        worst = &entry;
        figures = own;
    }
    if (figures.waited == 0) return;
    const auto& [place, region] = *worst;
    const double part = share_of(figures.waited, all);
    Finding finding{
        "thread_imbalance",
        waited,
        share,
        waiting_ranks(constructs, region),
        place,
        {},
        fmt::format("{} is spent waiting at OpenMP barriers, {}in {}.", opening(share, waited),
                    part < 0.95 ? percent_text(part) + " of it " : "", place.in_words()),
        "openmp"};
    explain_waiting(evidence.sheet, constructs, figures, finding);
    for (const auto& [other, construct] : in_events.by_place) {
        if (other.name == place.name) finding.worst.keep_longer(construct.longest_wait);
    }
    for (const Finding& other : findings) {
        if (!blames_barrier(other)) continue;
        finding.text += fmt::format(" Other ranks then wait for {} of the run ({}), in {}.",
                                    percent_text(other.share), human_duration(other.cost),
                                    other.place.in_words());
        finding.share = std::max(finding.share, other.share);
    }
    std::erase_if(findings, blames_barrier);
    findings.push_back(std::move(finding));
}

// Where the main threads have the most samples outside the regions.
std::optional<Place> busiest_serial_function(Profile& profile) {
    support::Statement row = profile.query(R"(
        WITH RECURSIVE serial(id) AS (
            SELECT id FROM paths WHERE parent IS NULL AND function IS NULL
            UNION ALL
            SELECT paths.id FROM serial JOIN paths ON paths.parent = serial.id
            WHERE paths.function IS NULL)
        SELECT routines.name, routines.source_file, routines.source_line
        FROM path_totals JOIN paths ON paths.id = path JOIN routines ON routines.id = routine
        WHERE path IN serial AND thread IN (
            SELECT id FROM threads WHERE kind = 'main' AND process IN (SELECT id FROM chosen_processes))
        GROUP BY routine HAVING sum(cpu_ns) > 0 ORDER BY sum(cpu_ns) DESC LIMIT 1)");
    if (!row.step()) return std::nullopt;
    return Place::of_function(
        {.name = row.text(0), .source = {row.text(1), static_cast<std::uint32_t>(row.integer(2))}});
}

void find_serial_parts(const Evidence& evidence, std::vector<Finding>& findings) {
    const TimeSheet& sheet = evidence.sheet;
    std::map<Index, const ThreadTime*> mains;
    Time in_regions = 0;
    Time serial = 0;
    for (const ThreadTime& thread : sheet.threads) {
        if (!thread.is_main || !thread.is_in_team || !sheet.is_counted(thread)) continue;
        mains[thread.process] = &thread;
        in_regions += thread.in_regions;
        serial += thread.serial();
    }
    Time idle = 0;
    std::vector<Index> processes;
    for (const ThreadTime& thread : sheet.threads) {
        if (!thread.is_worker || thread.is_fleeting || !mains.contains(thread.process)) continue;
        idle += std::min(thread.between_regions, mains[thread.process]->serial());
        processes.push_back(thread.process);
    }
    const double share = share_of(idle, sheet.working_threads().total());
    if (share < least_serial_share || share_of(in_regions, evidence.run) < least_share_of_regions)
        return;
    const std::optional<Place> function =
        sheet.has_totals ? busiest_serial_function(evidence.input.own_profile()) : std::nullopt;
    findings.push_back(
        {"serial_code",
         idle,
         share,
         sheet.ranks_of(processes),
         function.value_or(Place{std::string(CallPaths::root_name)}),
         {},
         fmt::format("{} is that of OpenMP's workers, idle while the main thread runs serial code "
                     "for {} of the run.{}",
                     opening(share, idle), percent_text(share_of(serial, evidence.run)),
                     function
                         ? fmt::format(" Its busiest function there is {}.", function->in_words())
                         : ""),
         "openmp"});
}

}  // namespace

void add_openmp_findings(const Evidence& evidence, std::vector<Finding>& findings) {
    find_waiting(evidence, findings);
    find_serial_parts(evidence, findings);
}

}  // namespace trace_run::report
