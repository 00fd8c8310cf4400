#include <otf2/OTF2_Definitions.h>

#include <unordered_map>

#include "archive/openmp_roles.hpp"
#include "report/verdict/helper_threads.hpp"
#include "report/verdict/time_sheet.hpp"

namespace trace_run::report {
namespace {

struct ProfileSite {
    Region region;
    Place place;
    Spot* spot = nullptr;
};

bool is_own_code(std::string_view api) {
    return api == "nvtx" || api == "regions" || api == "functions" || api == "python-calls";
}

std::unordered_map<std::int64_t, ProfileSite> sites_in(Profile& profile) {
    enum Field { id, name, api, caller, file, line };
    std::unordered_map<std::int64_t, ProfileSite> sites;
    for (auto row = profile.query(R"(
             SELECT sites.id, name, api, caller, source_file, source_line
             FROM sites JOIN functions ON functions.id = sites.function)");
         row.step();) {
        Region region{row.text(name)};
        const std::string family = row.text(api);
        region.paradigm = family == "mpi"       ? OTF2_PARADIGM_MPI
                          : family == "cuda"    ? OTF2_PARADIGM_CUDA
                          : is_own_code(family) ? OTF2_PARADIGM_COMPILER
                                                : OTF2_PARADIGM_NONE;
        if (family == "io") region.role = OTF2_REGION_ROLE_FILE_IO;
        if (family == "malloc") region.role = OTF2_REGION_ROLE_ALLOCATE;
        if (family == "openmp") {
            region.paradigm = OTF2_PARADIGM_OPENMP;
            region.role = archive::role_of(journal::openmp::construct_named(region.name));
        }
        classify(region);
        const SourceLine source{row.text(file), static_cast<std::uint32_t>(row.integer(line))};
        const Place place{region.name, site_text(row.text(caller), short_source(source)),
                          row.text(caller), source.file, source.line};
        sites[row.integer(id)] = {region, place};
    }
    return sites;
}

// Adds the totals of the functions that `is_wanted` names to their threads and spots.
void add_totals(TimeSheet& sheet, Profile& profile,
                const std::unordered_map<std::int64_t, ThreadTime*>& threads,
                bool (*is_wanted)(Activity activity, bool is_mpi)) {
    enum Field { thread_id, site_id, calls, total, bytes_out, bytes_in };
    auto sites = sites_in(profile);
    for (auto row = profile.query("SELECT thread, site, calls, total_ns, bytes_out, bytes_in FROM "
                                  "own_totals WHERE calls > 0");
         row.step();) {
        const auto owner = threads.find(row.integer(thread_id));
        ProfileSite& site = sites[row.integer(site_id)];
        const Region& region = site.region;
        if (owner == threads.end() || region.activity == Activity::compute) continue;
        if (!is_wanted(region.activity, region.is_mpi)) continue;
        ThreadTime& thread = *owner->second;
        const Time time = row.integer(total);
        const bool starts_or_ends = region.starts_mpi || region.ends_mpi;
        (starts_or_ends ? thread.mpi_start_and_end : thread.split[use_of(region)]) += time;
        thread.at_barriers += use_of(region) == Use::waiting ? time : 0;
        thread.in_mpi += region.is_mpi && !starts_or_ends ? time : 0;
        if (!sheet.is_counted(thread)) continue;
        if (site.spot == nullptr) site.spot = &sheet.spot(site.place, region);
        Spot& spot = *site.spot;
        const std::uint64_t bytes = std::max(row.integer(bytes_out), row.integer(bytes_in));
        spot.time += time;
        spot.by_process[thread.process] += time;
        spot.calls += row.integer(calls);
        spot.transfers += bytes != 0 ? row.integer(calls) : 0;
        spot.bytes += bytes;
    }
}

// A thread's time in parallel regions is exact, however many of them were folded.
void add_teams(Profile& profile, const std::unordered_map<std::int64_t, ThreadTime*>& threads) {
    enum Field { thread_id, total, as_worker, is_fleeting };
    for (auto row = profile.query(R"(
             SELECT thread, sum(total_ns), max(nested) AND kind <> 'main',
                    10 * (processes.end_ns - threads.end_ns) > processes.end_ns - processes.start_ns
                    OR (threads.end_ns < processes.end_ns AND
                        10 * (threads.end_ns - threads.start_ns) < processes.end_ns - processes.start_ns)
             FROM chosen_totals JOIN threads ON threads.id = thread
             JOIN processes ON processes.id = threads.process
             WHERE function IN (SELECT id FROM functions
                                WHERE api = 'openmp' AND name LIKE '!$omp parallel%')
             GROUP BY thread)");
         row.step();) {
        const auto found = threads.find(row.integer(thread_id));
        if (found == threads.end()) continue;
        ThreadTime& thread = *found->second;
        thread.is_in_team = true;
        thread.in_regions += row.integer(total);
        thread.is_worker = row.integer(as_worker) != 0;
        thread.is_fleeting = thread.is_worker && row.integer(is_fleeting) != 0;
    }
}

// A worker's folded regions look like idling in the events.
void add_folded_regions(ThreadTime& thread, const ThreadTime& counted) {
    const Time folded = std::max<Time>(0, counted.in_regions - thread.in_regions);
    thread.in_regions += folded;
    thread.is_in_team = thread.is_in_team || counted.is_in_team;
    thread.is_fleeting = counted.is_fleeting;
    if (counted.is_worker && !std::exchange(thread.is_worker, true)) {
        // The filter has kept its regions out of the events.
        thread.between_regions = std::exchange(thread.split[Use::compute], 0);
        thread.split[Use::idle] += thread.between_regions;
    }
    const Time worked = std::min(folded, thread.between_regions);
    thread.between_regions -= worked;
    thread.split[Use::idle] -= worked;
    thread.split[Use::compute] += worked;
}

// Ranks leave MPI_Init together, so each waits in MPI_Finalize for the longest of its job.
void add_waiting_in_finalize(TimeSheet& sheet) {
    std::map<Index, Time> longest;
    for (const ThreadTime& thread : sheet.threads) {
        if (!thread.is_main || !sheet.is_counted(thread)) continue;
        Time& most = longest[sheet.processes[thread.process].job];
        most = std::max(most, thread.end);
    }
    for (auto& [key, spot] : sheet.spots) {
        if (!spot.ends_mpi) continue;
        for (ThreadTime& thread : sheet.threads) {
            const auto own = spot.by_process.find(thread.process);
            if (!thread.is_main || own == spot.by_process.end()) continue;
            const Time waited = std::min({longest[sheet.processes[thread.process].job] - thread.end,
                                          own->second, thread.mpi_start_and_end});
            thread.mpi_start_and_end -= waited;
            thread.split[Use::mpi] += waited;
            own->second -= waited;
            spot.time -= waited;
            spot.waiting += waited;
        }
    }
}

bool covers_whole_run(const TimeSheet& sheet, Profile& profile) {
    constexpr Time tolerance = 2'000'000;
    Time recorded = 0;
    for (const ThreadTime& thread : sheet.threads) {
        if (thread.is_main && sheet.is_counted(thread))
            recorded += thread.split.total() + thread.mpi_start_and_end;
    }
    support::Statement row = profile.query(R"(
        SELECT total(end_ns - start_ns - coalesce(paused_ns, 0))
        FROM chosen_processes LEFT JOIN pauses ON process = id
        WHERE rank IS NOT NULL OR NOT EXISTS (SELECT 1 FROM processes WHERE rank IS NOT NULL))");
    return row.step() && static_cast<double>(recorded + tolerance) >= 0.98 * row.real(0);
}

}  // namespace

TimeSheet sheet_from_profile(Profile& profile) {
    TimeSheet sheet;
    std::unordered_map<std::int64_t, Index> processes;
    for (auto row = profile.query(R"(
             SELECT chosen_processes.id, rank, job, nodes.name, program,
                    rank IS NOT NULL OR NOT EXISTS (SELECT 1 FROM processes WHERE rank IS NOT NULL)
             FROM chosen_processes LEFT JOIN nodes ON nodes.id = chosen_processes.node
             ORDER BY rank IS NULL, rank, chosen_processes.id)");
         row.step();) {
        enum Field { id, rank, job, node, program, is_counted };
        processes[row.integer(id)] = static_cast<Index>(sheet.processes.size());
        ProcessTime& process =
            sheet.processes.emplace_back(ProcessTime{{},
                                                     static_cast<Index>(row.integer(job)),
                                                     row.text(node),
                                                     row.text(program),
                                                     row.integer(is_counted) != 0});
        if (!row.is_null(rank)) process.rank = static_cast<std::uint32_t>(row.integer(rank));
    }

    const HelperThreads helpers(profile);
    std::vector<std::int64_t> ids;
    for (auto row = profile.query(R"(
             SELECT id, process, kind = 'main', max(0, end_ns - start_ns - coalesce(paused_ns, 0))
             FROM threads LEFT JOIN pauses USING (process)
             WHERE kind NOT IN ('handlers', 'gpu') AND process IN (SELECT id FROM chosen_processes)
             ORDER BY id)");
         row.step();) {
        if (helpers.ids.contains(row.integer(0))) continue;
        ids.push_back(row.integer(0));
        sheet.threads.push_back({.process = processes[row.integer(1)],
                                 .is_main = row.integer(2) != 0,
                                 .end = row.integer(3)});
    }
    std::unordered_map<std::int64_t, ThreadTime*> threads;
    for (std::size_t index = 0; index < ids.size(); ++index)
        threads[ids[index]] = &sheet.threads[index];
    add_totals(sheet, profile, threads, [](Activity, bool) { return true; });
    add_teams(profile, threads);
    sheet.has_totals = true;
    for (ThreadTime& thread : sheet.threads) {
        thread.end = std::max<Time>(0, thread.end - thread.mpi_start_and_end);
        if (thread.is_worker)
            thread.between_regions = std::max<Time>(0, thread.end - thread.in_regions);
        thread.split[Use::idle] += thread.between_regions;
        thread.split[Use::compute] = std::max<Time>(0, thread.end - thread.split.total());
        thread.outside_mpi = std::max<Time>(0, thread.end - thread.in_mpi);
    }
    add_waiting_in_finalize(sheet);
    support::Statement run =
        profile.query("SELECT max(end_ns) - min(start_ns) FROM chosen_processes");
    sheet.duration = run.step() ? run.integer(0) : 0;
    return sheet;
}

bool add_folded_calls(TimeSheet& sheet, Profile& profile) {
    if (!covers_whole_run(sheet, profile)) return false;
    // The profile has the calls that were events as well. It lacks only those that never returned.
    for (auto& [key, spot] : sheet.spots) {
        if (!can_be_folded(spot.activity, spot.is_mpi)) continue;
        spot.time = spot.unfinished;
        spot.calls = 0;
        spot.by_process.clear();
    }

    std::vector<ThreadTime> counted(sheet.threads.size());
    std::unordered_map<std::uint64_t, ThreadTime*> by_location;
    for (std::size_t index = 0; index < counted.size(); ++index) {
        counted[index].process = sheet.threads[index].process;
        by_location[*sheet.threads[index].location] = &counted[index];
    }
    std::unordered_map<std::int64_t, ThreadTime*> threads;
    for (auto row = profile.query("SELECT id, location FROM threads WHERE location IS NOT NULL");
         row.step();) {
        if (const auto found = by_location.find(row.integer(1)); found != by_location.end()) {
            threads[row.integer(0)] = found->second;
        }
    }
    add_totals(sheet, profile, threads, can_be_folded);
    add_teams(profile, threads);
    sheet.has_totals = true;

    for (std::size_t index = 0; index < counted.size(); ++index) {
        ThreadTime& thread = sheet.threads[index];
        add_folded_regions(thread, counted[index]);
        for (const Use use : {Use::waiting, Use::io, Use::locks, Use::memory}) {
            const Time folded = std::clamp<Time>(counted[index].split[use] - thread.foldable[use],
                                                 0, thread.split[Use::compute]);
            thread.split[use] += folded;
            thread.split[Use::compute] -= folded;
            if (use == Use::io) thread.folded_io = folded;
            if (use == Use::waiting) thread.at_barriers += folded;
        }
    }
    return true;
}

}  // namespace trace_run::report
