#include "report/verdict/time_sheet.hpp"

#include <otf2/OTF2_Definitions.h>

#include "journal/text.hpp"
#include "report/analysis/analysis.hpp"
#include "report/verdict/helper_threads.hpp"

namespace trace_run::report {
namespace {

class SheetMaker {
public:
    SheetMaker(const Trace& trace, const Analysis& analysis)
        : trace_(trace),
          defs_(trace.definitions()),
          window_(trace.selection()),
          analysis_(analysis),
          spots_(trace.paths().size()),
          threads_(defs_.locations.size(), none) {
        // What an MPI call does inside itself is its own time. A parent comes before its children.
        const CallPaths& paths = trace.paths();
        for (Index path = 0; path < paths.size(); ++path) {
            const Index outer = path == CallPaths::root ? path : owners_[paths[path].parent];
            const bool is_inner =
                outer != CallPaths::root && region_of(outer).is_mpi && !region_of(path).is_mpi;
            owners_.push_back(is_inner ? outer : path);
            is_in_region_.push_back(path != CallPaths::root &&
                                    (is_in_region_[paths[path].parent] ||
                                     region_of(path).role == OTF2_REGION_ROLE_PARALLEL));
        }
    }

    TimeSheet make(const std::set<std::uint64_t>& helpers) {
        sheet_.has_events = true;
        is_sampled_ = std::any_of(analysis_.accounts.begin(), analysis_.accounts.end(),
                                  [](const Account& account) { return !account.sampled.empty(); });
        sheet_.devices = analysis_.devices;
        for (Index index = 0; index < defs_.processes.size(); ++index) {
            const Process& process = defs_.processes[index];
            sheet_.processes.push_back(
                {process.rank, process.world,
                 process.node == none ? "" : defs_.nodes[process.node].name, process.name,
                 window_.processes[index] && (process.rank || defs_.ranks == 0), 0, 0});
        }
        Time first = Selection::far;
        Time last = -Selection::far;
        for (Index location = 0; location < defs_.locations.size(); ++location) {
            const Account& account = analysis_.accounts[location];
            if (!account.has_events || !trace_.is_chosen(location)) continue;
            first = std::min(first, account.first);
            last = std::max(last, account.last);
            const bool is_helper =
                helpers.contains(defs_.locations[location].id) && !account.is_in_team;
            if (defs_.locations[location].kind == Location::Kind::thread && !is_helper)
                add_thread(location, account);
            if (defs_.locations[location].kind == Location::Kind::stream)
                add_stream(location, account);
        }
        sheet_.duration = window_.overlap(first, last);
        add_waits();
        return std::move(sheet_);
    }

private:
    [[nodiscard]] const Region& region_of(Index path) const {
        return defs_.regions[trace_.paths()[path].region];
    }

    Spot& spot_of(Index path) {
        if (spots_[path] == nullptr)
            spots_[path] = &sheet_.spot(Place::of(trace_, path), region_of(path));
        return *spots_[path];
    }

    void add_thread(Index location, const Account& account) {
        const Index process = defs_.locations[location].process;
        ThreadTime thread{defs_.locations[location].id, process, defs_.is_main_thread(location),
                          account.is_in_team};
        thread.is_worker = account.is_worker && !thread.is_main;
        thread.begin =
            std::clamp(account.mpi_started.value_or(account.first), window_.from, window_.to);
        thread.end =
            std::clamp(account.mpi_finished.value_or(account.last), window_.from, window_.to);
        for (const auto& [key, spent] : account.paths) {
            const Index path = owners_[key[0]];
            if (path == CallPaths::root) {
                // OpenMP's workers are in a region whenever they work.
                thread.split[thread.is_worker ? Use::idle : Use::compute] += spent.own;
                thread.between_regions += thread.is_worker ? spent.own : 0;
                continue;
            }
            const Region& region = region_of(path);
            if (region.starts_mpi || region.ends_mpi) {
                thread.mpi_start_and_end += spent.own;
            } else {
                thread.split[use_of(region)] += spent.own;
                thread.at_barriers += use_of(region) == Use::waiting ? spent.own : 0;
                thread.in_regions += is_in_region_[path] ? spent.own : 0;
                thread.mpi_in_regions += is_in_region_[path] && region.is_mpi ? spent.own : 0;
                if (can_be_folded(region.activity, region.is_mpi))
                    thread.foldable[use_of(region)] += spent.own;
                thread.in_mpi += region.is_mpi ? spent.own : 0;
            }
            if (sheet_.is_counted(thread))
                add_to_spot(spot_of(path), process, spent, path == key[0]);
        }
        thread.outside_mpi = std::max<Time>(0, thread.split.total() + thread.mpi_start_and_end -
                                                   account.outside_mpi_run - thread.in_mpi);
        thread.paused = std::max<Time>(0, thread.end - thread.begin + account.outside_mpi_run -
                                              thread.split.total() - thread.mpi_start_and_end);
        const Time flushing = std::min(account.flushing, thread.split[Use::compute]);
        thread.split[Use::compute] -= flushing;
        thread.split[Use::overhead] += flushing;
        // One that was hardly ever sampled slept, in a call that was not recorded.
        const Time computed = thread.split[Use::compute];
        if (!thread.is_main && !thread.is_worker && is_sampled_ &&
            account.hardly_ran_in(computed)) {
            thread.split[Use::compute] = account.sampled_time();
            thread.split[Use::idle] += computed - account.sampled_time();
        }
        *sheet_.processes[process].messages_sent += account.messages_sent;
        *sheet_.processes[process].bytes_sent += account.bytes_sent;
        if (sheet_.is_counted(thread)) {
            sheet_.last_gaps += account.last_gap;
            add_samples(thread, account);
        }
        threads_[location] = static_cast<Index>(sheet_.threads.size());
        sheet_.threads.push_back(thread);
    }

    void add_samples(const ThreadTime& thread, const Account& account) {
        const auto computed = static_cast<double>(thread.split[Use::compute]);
        const auto all = static_cast<double>(account.sampled_time());
        const double scale = computed / std::max({all, enough_samples * computed, 1.0});
        for (const auto& [key, sampled] : account.sampled) {
            const auto time = static_cast<Time>(scale * static_cast<double>(sampled));
            Spot& spot =
                sheet_.spots[{Place::of_function(defs_.regions[key[0]]), Spot::Sort::sampled}];
            spot.sort = Spot::Sort::sampled;
            spot.time += time;
            spot.by_process[thread.process] += time;
        }
    }

    static void add_to_spot(Spot& spot, Index process, const PathAccount& spent, bool is_own) {
        spot.time += spent.own;
        spot.by_process[process] += spent.own;
        if (!is_own) return;
        spot.gap += spent.gap;
        spot.brief_gaps += spent.brief_gaps;
        spot.unfinished += spent.unfinished;
        if (spent.unfinished != 0) spot.unfinished_in.push_back(process);
        spot.calls += spent.calls;
        spot.transfers += spent.transfers;
        spot.bytes += spent.bytes;
        spot.longest.keep_longer(spent.longest);
    }

    void add_stream(Index location, const Account& account) {
        for (const auto& [key, spent] : account.paths) {
            if (key[0] == CallPaths::root || region_of(key[0]).is_gpu_idle) continue;
            Spot& spot = sheet_.spots[{{region_of(key[0]).name}, Spot::Sort::kernel}];
            spot.sort = Spot::Sort::kernel;
            add_to_spot(spot, defs_.locations[location].process, spent, true);
        }
    }

    void add_waits() {
        for (const auto& [key, total] : analysis_.waits.totals) {
            if (threads_[key[0]] == none) continue;
            ThreadTime& thread = sheet_.threads[threads_[key[0]]];
            const Region& region = region_of(key[1]);
            (region.ends_mpi ? thread.mpi_start_and_end : thread.split[use_of(region.activity)]) -=
                total.waited;
            thread.split[Use::waiting] += total.waited;
            if (!sheet_.is_counted(thread)) continue;
            Spot& spot = spot_of(key[1]);
            spot.time -= total.waited;
            spot.by_process[thread.process] -= total.waited;
            spot.waiting += total.waited;
        }
    }

    const Trace& trace_;
    const Definitions& defs_;
    const Selection& window_;
    const Analysis& analysis_;
    TimeSheet sheet_;
    bool is_sampled_ = false;
    std::vector<Index> owners_;       // of each call path
    std::vector<Spot*> spots_;        // likewise
    std::vector<bool> is_in_region_;  // likewise
    std::vector<Index> threads_;      // of each location, in the sheet
};

std::string program_of(Input& input) {
    if (input.has_own_profile()) {
        support::Statement row = input.own_profile().query(
            "SELECT program FROM chosen_processes ORDER BY rank IS NULL, rank, start_ns LIMIT 1");
        return row.step() ? row.text(0) : "";
    }
    for (const Account& account : input.analysis().accounts) {
        if (account.program == none) continue;
        return std::string(
            journal::base_name(input.trace().definitions().strings[account.program]));
    }
    return "";
}

// How many of these ranks have totals.
std::size_t ranks_in_profile(Input& input, const std::vector<std::uint32_t>& ranks) {
    if (ranks.empty() || !input.has_own_profile()) return 0;
    std::size_t count = 0;
    for (auto row = input.own_profile().query(R"(
             SELECT DISTINCT rank FROM chosen_processes
             WHERE rank IS NOT NULL AND id IN (SELECT process FROM threads WHERE kind = 'main'))");
         row.step();) {
        count += std::binary_search(ranks.begin(), ranks.end(), row.integer(0)) ? 1 : 0;
    }
    return count;
}

TimeSheet sheet_from_events(Input& input, const Request& request) {
    if (!input.has_own_profile()) return SheetMaker(input.trace(), input.analysis()).make({});
    Profile& profile = input.own_profile();
    TimeSheet sheet =
        SheetMaker(input.trace(), input.analysis()).make(HelperThreads(profile).locations);
    if (!request.is_window() && add_folded_calls(sheet, profile)) return sheet;
    if (profile.has_counted_calls()) {
        input.trace().note(
            "these figures are of a part of the run, where calls that were only counted look like "
            "computation; trace-run --every-call records all");
    } else if (!request.is_window()) {
        input.trace().note("these figures are of a part of the run");
    }
    return sheet;
}

}  // namespace

Use use_of(Activity activity) {
    switch (activity) {
        case Activity::mpi: return Use::mpi;
        case Activity::io: return Use::io;
        case Activity::lock:
        case Activity::thread_barrier: return Use::locks;
        case Activity::idle: return Use::idle;
        case Activity::memory: return Use::memory;
        case Activity::gpu: return Use::gpu;
        case Activity::overhead: return Use::overhead;
        default: return Use::compute;
    }
}

Use use_of(const Region& region) {
    const bool is_teams = region.activity == Activity::thread_barrier && region.api == "openmp";
    return is_teams ? Use::waiting : use_of(region.activity);
}

Time TimeSheet::thread_time() const {
    Time all = working_threads().total();
    for (const ThreadTime& thread : threads) all -= is_counted(thread) ? thread.between_regions : 0;
    return all;
}

Split TimeSheet::main_threads() const {
    Split sum;
    for (const ThreadTime& thread : threads) {
        if (thread.is_main && is_counted(thread)) sum.add(thread.split);
    }
    return sum;
}

Split TimeSheet::working_threads() const {
    Split sum;
    for (const ThreadTime& thread : threads) {
        if (thread.is_working() && is_counted(thread)) sum.add(thread.split);
    }
    return sum;
}

std::size_t TimeSheet::counted_processes() const {
    return std::count_if(threads.begin(), threads.end(), [this](const ThreadTime& thread) {
        return thread.is_main && is_counted(thread);
    });
}

std::vector<std::uint32_t> TimeSheet::ranks_of(const std::vector<Index>& some) const {
    std::vector<std::uint32_t> ranks;
    for (const Index process : some) {
        if (processes[process].rank) ranks.push_back(*processes[process].rank);
    }
    std::sort(ranks.begin(), ranks.end());
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
    return ranks;
}

Spot& TimeSheet::spot(const Place& place, const Region& region) {
    using enum Spot::Sort;
    const Spot::Sort sort = region.starts_mpi || region.ends_mpi   ? mpi_start_or_end
                            : region.is_poll                       ? poll
                            : region.activity == Activity::compute ? function
                                                                   : call;
    return spots
        .try_emplace({place, sort}, Spot{sort, region.activity, region.is_mpi,
                                         region.api == "openmp", region.ends_mpi})
        .first->second;
}

TimeSheet time_sheet(Input& input, const Request& request) {
    const std::vector<std::uint32_t> without_events = input.ranks_without_events();
    const std::size_t with_totals =
        request.is_window() ? 0 : ranks_in_profile(input, without_events);
    // The totals of all ranks say more about a job than the events of some.
    const bool from_events = request.is_window() || (input.has_trace() && with_totals == 0);
    TimeSheet sheet =
        from_events ? sheet_from_events(input, request) : sheet_from_profile(input.own_profile());
    sheet.lacks_ranks = with_totals < without_events.size();
    sheet.lacks_partners =
        input.has_trace() && !input.trace().definitions().ranks_without_events().empty();
    sheet.program = program_of(input);
    return sheet;
}

}  // namespace trace_run::report
