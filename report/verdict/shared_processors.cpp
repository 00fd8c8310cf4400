#include "report/verdict/shared_processors.hpp"

#include "report/arithmetic.hpp"

namespace trace_run::report {
namespace {

// Three ranks on two processors have 67%.
constexpr double least_with_own_processor = 0.75;
constexpr Time fewest_periods = 25;

struct Sampled {
    Time cpu = 0;
    Time period = 0;
};

// Of each rank's main thread, without MPI_Init and MPI_Finalize.
std::map<std::int64_t, Sampled> samples_by_rank(Profile& profile) {
    std::map<std::int64_t, Sampled> found;
    for (auto row = profile.query(R"(
             WITH RECURSIVE apart(id) AS (
                 SELECT paths.id FROM paths JOIN functions ON functions.id = function
                 WHERE name IN ('MPI_Init', 'MPI_Init_thread', 'MPI_Finalize')
                 UNION SELECT paths.id FROM apart JOIN paths ON paths.parent = apart.id)
             SELECT rank, sum(cpu_ns * (path NOT IN apart)), period_ns
             FROM path_totals JOIN threads ON threads.id = path_totals.thread
             JOIN samplers ON samplers.thread = threads.id
             JOIN chosen_processes ON chosen_processes.id = threads.process
             WHERE kind = 'main' AND rank IS NOT NULL AND cpu_ns > 0 GROUP BY rank)");
         row.step();) {
        found[row.integer(0)] = {row.integer(1), row.integer(2)};
    }
    return found;
}

// Without one of these, a rank that is blocked seems to compute.
bool records_all_sleep(Profile& profile) {
    using journal::Api;
    constexpr journal::ApiSet blocking =
        journal::bit(Api::osrt) | journal::bit(Api::io) | journal::bit(Api::pthread);
    return (profile.recorded_apis() & blocking) == blocking;
}

Time time_needing_processor(const ThreadTime& thread) {
    const Split& split = thread.split;
    return thread.outside_mpi + thread.in_mpi - split[Use::io] - split[Use::locks] -
           split[Use::gpu] - split[Use::idle] - split[Use::overhead] - thread.at_barriers;
}

SharedProcessors compare_with_samples(const TimeSheet& sheet, Profile& profile) {
    const std::map<std::int64_t, Sampled> samples = samples_by_rank(profile);
    std::vector<Index> processes;
    Time needed = 0;
    Time had = 0;
    for (const ThreadTime& thread : sheet.threads) {
        const std::optional<std::uint32_t> rank = sheet.processes[thread.process].rank;
        if (!thread.is_main || !rank || !samples.contains(*rank)) continue;
        const auto [cpu, period] = samples.at(*rank);
        const Time own = time_needing_processor(thread);
        if (own / fewest_periods <= period || share_of(cpu, own) >= least_with_own_processor)
            continue;
        processes.push_back(thread.process);
        needed += own;
        had += cpu;
    }
    if (processes.empty()) return {};
    return {sheet.ranks_of(processes), share_of(had, needed),
            share_of(needed - had, sheet.main_threads().total())};
}

}  // namespace

SharedProcessors shared_processors_in(Input& input, const TimeSheet& sheet) {
    if (!input.has_own_profile() || !records_all_sleep(input.own_profile())) return {};
    Profile& profile = input.own_profile();
    if (sheet.has_totals) return compare_with_samples(sheet, profile);
    return compare_with_samples(sheet_from_profile(profile), profile);
}

}  // namespace trace_run::report
