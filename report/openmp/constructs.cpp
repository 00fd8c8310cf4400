#include "report/openmp/constructs.hpp"

#include <fmt/core.h>

#include "archive/openmp_roles.hpp"
#include "report/analysis/analysis.hpp"

namespace trace_run::report {
namespace {

bool is_waiting(Activity activity) {
    return activity == Activity::thread_barrier || activity == Activity::lock;
}

void number_threads(Constructs& constructs) {
    for (const auto& [place, construct] : constructs.by_place) {
        for (const auto& [process, threads] : construct.shares) {
            for (const auto& entry : threads) constructs.processes[process].numbers[entry.first];
        }
    }
    for (auto& entry : constructs.processes) {
        Index next = 0;
        for (auto& [thread, number] : entry.second.numbers) number = next++;
    }
}

// Score-P has the waits of a worksharing construct within it, and a critical section's block within
// the wait for it. So own times go to the innermost construct and to the innermost region.
class TraceReader {
public:
    explicit TraceReader(const Trace& trace) : trace_(trace), defs_(trace.definitions()) {
        const CallPaths& paths = trace.paths();
        within_.resize(paths.size());
        for (Index path = 1; path < paths.size(); ++path) {
            const Region& region = defs_.regions[paths[path].region];
            within_[path] = within_[paths[path].parent];
            if (region.paradigm != OTF2_PARADIGM_OPENMP) continue;
            within_[path].construct = path;
            if (region.role == OTF2_REGION_ROLE_PARALLEL) within_[path].region = path;
        }
    }

    void add(Index location, const Account& account) {
        const Index process = defs_.locations[location].process;
        for (const auto& [key, spent] : account.paths) {
            const auto [construct, region] = within_[key[0]];
            // An account has the paths outside the selected times too.
            if (construct == none || (spent.calls == 0 && spent.own == 0)) continue;
            found_.processes[process].rank = defs_.processes[process].rank;
            const bool is_itself = construct == key[0];
            ConstructShare& share = construct_at(construct).shares[process][location];
            share.visits += is_itself ? spent.calls : 0;
            share.opened += is_itself ? spent.forks : 0;
            share.time += spent.own;
            if (region == none || region == construct) continue;
            Construct& around = construct_at(region);
            around.shares[process][location].time += spent.own;
            if (region_of(key[0]).activity != Activity::thread_barrier) continue;
            around.shares[process][location].waited += spent.own;
            around.longest_wait.keep_longer(spent.longest);
        }
    }

    Constructs finish() {
        for (auto& [place, construct] : found_.by_place) {
            for (auto& [process, threads] : construct.shares) {
                for (auto& [thread, share] : threads) {
                    share.opened = std::min(share.opened, share.visits);
                    const double part =
                        static_cast<double>(share.opened) /
                        static_cast<double>(std::max<std::uint64_t>(share.visits, 1));
                    share.time_as_primary =
                        static_cast<Time>(part * static_cast<double>(share.time));
                }
            }
        }
        number_threads(found_);
        return std::move(found_);
    }

private:
    struct Within {
        Index construct = none;
        Index region = none;
    };

    [[nodiscard]] const Region& region_of(Index path) const {
        return defs_.regions[trace_.paths()[path].region];
    }

    Construct& construct_at(Index path) {
        const Region& region = region_of(path);
        const Place place =
            region.source.line != 0 ? Place::of_function(region) : Place::of(trace_, path);
        return found_.by_place
            .try_emplace(place, Construct{region.role, is_waiting(region.activity)})
            .first->second;
    }

    const Trace& trace_;
    const Definitions& defs_;
    std::vector<Within> within_;  // of each call path
    Constructs found_;
};

}  // namespace

bool Constructs::is_region(const Construct& construct) {
    return construct.role == OTF2_REGION_ROLE_PARALLEL;
}

RegionFigures Constructs::figures_of(const Construct& region) const {
    RegionFigures all;
    for (const auto& [process, threads] : region.shares) {
        RegionFigures own;
        Time busy = 0;
        for (const auto& [thread, share] : threads) {
            own.instances += share.opened;
            own.visits += share.visits;
            all.time += share.time_as_primary;
            all.thread_time += share.time;
            all.waited += std::min(share.waited, share.time);
            busy += share.busy();
            if (own.worst_thread != none && share.busy() <= own.most_busy) continue;
            own.most_busy = share.busy();
            own.worst_thread = processes.at(process).numbers.at(thread);
        }
        const double size = std::clamp(own.team_size(), 1.0, static_cast<double>(threads.size()));
        const Time excess =
            std::max<Time>(0, own.most_busy - static_cast<Time>(static_cast<double>(busy) / size));
        all.instances += own.instances;
        all.visits += own.visits;
        all.imbalance += excess;
        all.most_busy += own.most_busy;
        if (all.worst_process != none && excess <= all.worst_excess) continue;
        all.worst_process = process;
        all.worst_thread = own.worst_thread;
        all.worst_excess = excess;
    }
    return all;
}

std::string thread_in_words(std::optional<std::uint32_t> rank, Index thread) {
    return rank ? fmt::format("thread {} of rank {}", thread, *rank)
                : fmt::format("thread {}", thread);
}

Constructs constructs_in(Profile& profile) {
    namespace openmp = journal::openmp;
    enum Field { name, caller, file, line, process, rank, thread, nested, calls, total, waited };
    Constructs found;
    for (auto row = profile.query(R"(
             SELECT functions.name, caller, source_file, source_line, process, rank, thread, nested,
                    calls, total_ns, wait_ns
             FROM chosen_totals JOIN functions ON functions.id = chosen_totals.function
             JOIN sites ON sites.id = site JOIN processes ON processes.id = process
             WHERE api = 'openmp')");
         row.step();) {
        const std::string text = row.text(name);
        const openmp::Construct kind = openmp::construct_named(text);
        const SourceLine source{row.text(file), static_cast<std::uint32_t>(row.integer(line))};
        const std::string function = openmp::is_directive(text) ? "" : row.text(caller);
        const Place place{text, site_text(function, short_source(source)), function, source.file,
                          source.line};
        const auto owner = static_cast<Index>(row.integer(process));
        if (!row.is_null(rank))
            found.processes[owner].rank = static_cast<std::uint32_t>(row.integer(rank));
        ConstructShare& share =
            found.by_place
                .try_emplace(place, Construct{archive::role_of(kind), openmp::is_wait(kind)})
                .first->second.shares[owner][static_cast<Index>(row.integer(thread))];
        share.visits += row.integer(calls);
        share.time += row.integer(total);
        if (kind != openmp::Construct::parallel) continue;
        share.waited += row.integer(waited);
        if (row.integer(nested) != 0) continue;
        share.opened += row.integer(calls);
        share.time_as_primary += row.integer(total);
    }
    number_threads(found);
    return found;
}

Constructs constructs_in(const Trace& trace, const Analysis& analysis) {
    TraceReader reader(trace);
    for (Index location = 0; location < analysis.accounts.size(); ++location) {
        if (trace.is_chosen(location)) reader.add(location, analysis.accounts[location]);
    }
    return reader.finish();
}

}  // namespace trace_run::report
