// One finding for each cause of waiting, however many places that waiting is spent in.
#include <fmt/core.h>

#include <cmath>
#include <set>

#include "report/analysis/analysis.hpp"
#include "report/arithmetic.hpp"
#include "report/verdict/findings.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

// Every run has some of this.
constexpr double least_share_without_culprit = 0.1;
constexpr double least_passed_on_in_a_chain = 0.25;

// Some causes as one.
struct Fault {
    Cost cost;
    double direct = 0;
    std::map<Place, double> places;
    std::set<Index> processes;

    void add(const Fault& other) {
        cost.add(other.cost);
        direct += other.direct;
        for (const auto& [place, part] : other.places) places[place] += part;
        processes.insert(other.processes.begin(), other.processes.end());
    }
    [[nodiscard]] const Place& place() const { return largest_in(places)->first; }
    [[nodiscard]] double passed_on() const { return 1 - direct / cost.total(); }
};

// One figure for the main thread of each counted process.
class MainTimes {
public:
    MainTimes(const TimeSheet& sheet, auto time_of) {
        for (const ThreadTime& thread : sheet.threads) {
            if (thread.is_main && sheet.is_counted(thread))
                sum_ += times_[thread.process] = time_of(thread);
        }
    }

    // The mean over these processes, less that over the others.
    [[nodiscard]] Time excess(const std::set<Index>& processes) const {
        Time sum = 0;
        Time count = 0;
        for (const Index process : processes) {
            if (!times_.contains(process)) continue;
            sum += times_.at(process);
            ++count;
        }
        const Time others = std::ssize(times_) - count;
        return count == 0 || others == 0 ? 0 : sum / count - (sum_ - sum) / others;
    }

private:
    std::map<Index, Time> times_;
    Time sum_ = 0;
};

class WaitRules {
public:
    WaitRules(const Evidence& evidence, std::vector<Finding>& findings)
        : evidence_(evidence),
          sheet_(evidence.sheet),
          trace_(evidence.input.trace()),
          defs_(trace_.definitions()),
          traced_ranks_(defs_.ranks - defs_.ranks_without_events().size()),
          waits_(evidence.input.analysis().waits),
          blame_(trace_blame(trace_, waits_, WhoseWaits::summarys)),
          folded_io_(sheet_, [](const ThreadTime& thread) { return thread.folded_io; }),
          compute_(sheet_, [](const ThreadTime& thread) { return thread.split[Use::compute]; }),
          findings_(findings) {}

    WaitingForMpi apply(bool is_flood) {
        WaitingForMpi for_mpi{.for_latency = std::llround(blame_.unexplained.total())};
        std::map<Index, Fault> by_process;
        Fault io;
        for (const Cause& cause : blame_.causes) {
            const Region* region = outermost_call(cause.path);
            const Activity activity = region == nullptr ? Activity::compute : region->activity;
            const Index process = defs_.locations[cause.location].process;
            if (cause.cost.total() <= 0) continue;
            if (activity == Activity::mpi) {
                for_mpi.by_function[region->name] += std::llround(cause.cost.total());
            } else if (is_flood && cause.is_brief) {
                for_mpi.for_latency += std::llround(cause.cost.total());
            } else {
                (activity == Activity::io ? io : by_process[process])
                    .add({cause.cost,
                          cause.direct,
                          {{Place::of(trace_, cause), cause.cost.total()}},
                          {process}});
            }
        }
        blame_culprits(by_process, io);
        if (!io.places.empty()) tell_serial_io(io);
        return for_mpi;
    }

private:
    // The MPI call that the path lies in, or else its own region.
    [[nodiscard]] const Region* outermost_call(Index path) const {
        const CallPaths& paths = trace_.paths();
        const Region* call = path == CallPaths::root ? nullptr : &defs_.regions[paths[path].region];
        for (; path != CallPaths::root; path = paths[path].parent) {
            if (defs_.regions[paths[path].region].is_mpi) call = &defs_.regions[paths[path].region];
        }
        return call;
    }

    // A culprit causes more than twice the waiting that the median rank does.
    void blame_culprits(const std::map<Index, Fault>& by_process, Fault& io) {
        std::vector<double> costs(std::max(traced_ranks_, by_process.size()));
        if (by_process.empty()) return;
        std::transform(by_process.begin(), by_process.end(), costs.begin(),
                       [](const auto& entry) { return entry.second.cost.total(); });
        std::sort(costs.begin(), costs.end());
        // One that is small beside the worst is named only if it makes a finding on its own.
        const double noise =
            std::min(costs.back() / 5, least_share * static_cast<double>(evidence_.run));
        const double least = std::max(2 * costs[(costs.size() - 1) / 2], noise);

        std::map<std::string, Fault> culprits;  // by the function at fault
        Fault rest;
        for (const auto& [process, fault] : by_process) {
            if (fault.cost.total() <= least) {
                rest.add(fault);
            } else if (const std::optional<Place> writing = folded_io_of(process, fault)) {
                io.add({fault.cost, fault.direct, {{*writing, fault.cost.total()}}, {process}});
            } else {
                culprits[fault.place().name].add(fault);
            }
        }
        for (const auto& [function, fault] : culprits) tell_culprits(fault);
        if (rest.cost.total() >= least_share_without_culprit * static_cast<double>(evidence_.run))
            tell_rest(rest);
    }

    // Whether a fair part of that waiting would come of all other ranks waiting for this delay.
    [[nodiscard]] bool can_explain(Time delay, double waiting) const {
        return 4 * static_cast<double>(delay) * (std::max<std::uint32_t>(defs_.ranks, 2) - 1) >=
               waiting;
    }

    // What the process has more of than the others, if that is mostly I/O that was only counted.
    [[nodiscard]] std::optional<Place> folded_io_of(Index process, const Fault& fault) const {
        const Time io = folded_io_.excess({process});
        const Time compute = compute_.excess({process});
        // Formatting and the tracer's own work between such calls take about as long as they do.
        if (3 * io < compute || !can_explain(io, fault.cost.total())) return std::nullopt;
        std::map<Place, Time> places;
        for (const auto& [key, spot] : sheet_.spots) {
            if (spot.activity == Activity::io && spot.by_process.contains(process))
                places[key.first] = spot.by_process.at(process);
        }
        return places.empty() ? std::nullopt : std::optional(largest_in(places)->first);
    }

    [[nodiscard]] Time excess_in(const Fault& fault, const Place& place) const {
        if (place.name == CallPaths::root_name) return compute_.excess(fault.processes);
        std::map<Index, Time> times;
        for (const auto& [key, spot] : sheet_.spots) {
            if (key.first.name != place.name || spot.sort == Spot::Sort::kernel) continue;
            for (const auto& [process, time] : spot.by_process)
                times[process] = std::max(times[process], time);
        }
        const MainTimes there(sheet_,
                              [&times](const ThreadTime& thread) { return times[thread.process]; });
        return there.excess(fault.processes);
    }

    // The line of that function at which these processes have the most samples.
    [[nodiscard]] std::string busiest_line(const Fault& fault, const Place& function) const {
        const std::vector<Account>& accounts = evidence_.input.analysis().accounts;
        std::map<Index, Time> lines;
        for (Index location = 0; location < accounts.size(); ++location) {
            if (!fault.processes.contains(defs_.locations[location].process)) continue;
            for (const auto& [key, time] : accounts[location].sampled_lines) {
                if (key[1] != none && Place::of_function(defs_.regions[key[0]]) == function)
                    lines[key[1]] += time;
            }
        }
        return lines.empty() ? "" : short_source(defs_.sources[largest_in(lines)->first]);
    }

    struct Scene {  // the place where most of a fault's waiting is spent
        WaitKind kind = WaitKind::late_sender;
        double last_arrivals = 0;  // the share of the waits there that are for its processes
    };

    // The blame follows only the costliest sites. Of the others, it is known who was waited for.
    [[nodiscard]] std::map<Place, double> cost_by_place(const Fault& fault) const {
        std::map<Place, double> costs;
        for (std::size_t part = 0; part < blame_.sites.size(); ++part)
            costs[Place::of(trace_, blame_.sites[part])] += fault.cost.by_site[part];
        std::map<Index, Time> by_path;
        for (const auto& [key, total] : waits_.totals) {
            if (trace_.is_chosen(key[0]) &&
                fault.processes.contains(defs_.locations[key[3]].process))
                by_path[key[1]] += total.waited;
        }
        std::map<Place, double> direct;
        for (const auto& [path, waited] : by_path)
            direct[Place::of(trace_, path)] += static_cast<double>(waited);
        for (const auto& [place, waited] : direct)
            costs.try_emplace(place, std::min(waited, fault.cost.by_site[Cost::elsewhere]));
        return costs;
    }

    Scene open(Finding& finding, const Fault& fault) const {
        const std::map<Place, double> sites = cost_by_place(fault);
        const auto [place, there] = *largest_in(sites);
        std::map<WaitKind, Time> kinds;
        std::array<double, 2> waits{};  // for others, and for its processes
        Span worst_for_others;
        for (const auto& [key, total] : waits_.totals) {
            if (!trace_.is_chosen(key[0]) || trace_.paths().name(key[1]) != place.name ||
                Place::of(trace_, key[1]) != place)
                continue;
            const bool is_theirs = fault.processes.contains(defs_.locations[key[3]].process);
            kinds[static_cast<WaitKind>(key[2])] += total.waited;
            waits[is_theirs ? 1 : 0] += static_cast<double>(total.count);
            (is_theirs ? finding.worst : worst_for_others).keep_longer(total.longest);
        }
        if (finding.worst.location == none) finding.worst = worst_for_others;

        finding.cost = std::llround(fault.cost.total());
        finding.share = fault.cost.total() / static_cast<double>(std::max<Time>(evidence_.run, 1));
        finding.ranks = sheet_.ranks_of({fault.processes.begin(), fault.processes.end()});
        finding.place = place;
        finding.cause = fault.place();
        const double part = there / fault.cost.total();
        finding.text = fmt::format(
            "{} of the run ({}) is spent waiting{} in {}.", percent_text(finding.share),
            support::human_duration(finding.cost),
            part >= 0.95 ? "" : fmt::format(", {} of it", percent_text(part)), place.in_words());
        const WaitKind kind = largest_in(kinds)->first;
        finding.next_report = kind == WaitKind::wait_at_finalize ? "ranks" : "blame";
        return {kind, waits[1] / (waits[0] + waits[1])};
    }

    void tell_culprits(const Fault& fault) {
        Finding& finding = findings_.emplace_back();
        const Scene scene = open(finding, fault);
        const bool is_one = finding.ranks.size() <= 1;
        const bool is_chain = fault.passed_on() >= least_passed_on_in_a_chain;
        finding.kind =
            is_chain && scene.kind == WaitKind::late_sender ? "late_sender_chain" : "slow_rank";
        const std::string who = ranks_as_subject(finding.ranks);
        if (is_chain) {
            finding.text += fmt::format(
                " {} {} the others up, and {} of that waiting is passed on along a chain of ranks "
                "that are late because they waited themselves.",
                who, is_one ? "holds" : "hold", percent_text(fault.passed_on()));
        } else {
            const bool is_message =
                scene.kind == WaitKind::late_sender || scene.kind == WaitKind::late_receiver;
            const std::string_view late = !is_message ? "the last to arrive"
                                          : scene.kind == WaitKind::late_sender
                                              ? "the late sender"
                                              : "the late receiver";
            finding.text +=
                fmt::format(" {} {} {} in {} of those waits.", who, is_one ? "is" : "are", late,
                            percent_text(scene.last_arrivals));
        }
        const Place& cause = fault.place();
        const Time more = excess_in(fault, cause);
        const std::string_view subject = is_one ? "It" : "Each";
        if (!can_explain(more, fault.places.at(cause))) {
            finding.text += fmt::format(" {} is in {} meanwhile.", subject, cause.in_words());
        } else if (cause.name == CallPaths::root_name) {
            finding.text += fmt::format(" {} computes for {} longer than the others{}{}.", subject,
                                        support::human_duration(more),
                                        cause.site.empty() ? "" : ", ", cause.site);
        } else {
            finding.text += fmt::format(" {} spends {} more in {} than the others.", subject,
                                        support::human_duration(more), cause.in_words());
        }
        if (const std::string line = busiest_line(fault, cause); !line.empty())
            finding.text += fmt::format(" The busiest line there is {}.", line);
    }

    void tell_rest(const Fault& fault) {
        Finding& finding = findings_.emplace_back();
        open(finding, fault);
        const bool is_one = finding.ranks.size() <= 1;
        const bool take_turns =
            !is_one &&
            (fault.passed_on() >= least_passed_on_in_a_chain ||
             (evidence_.efficiencies.communication.value_or(1) < 0.55 && finding.share > 0.45));
        finding.kind = take_turns ? "serialisation" : "varying_imbalance";
        const Place& cause = fault.place();
        if (is_one) {
            finding.text += fmt::format(" {} keeps the others waiting at times",
                                        ranks_as_subject(finding.ranks));
        } else {
            finding.text += fmt::format(" No single rank is to blame: {} {}",
                                        support::named_ranks(finding.ranks),
                                        take_turns ? "work one after another, not side by side"
                                                   : "each keep the others waiting at times");
        }
        const bool is_named = cause.name != CallPaths::root_name || !cause.site.empty();
        finding.text += is_named ? fmt::format(", mostly in {}.", cause.in_words()) : ".";
        if (take_turns) finding.next_report = "critical_path";
    }

    void tell_serial_io(Fault& fault) {
        std::map<Index, Time> times;
        for (const ThreadTime& thread : sheet_.threads)
            times[thread.process] += thread.split[Use::io];
        const Time most = times.empty() ? 0 : largest_in(times)->second;
        std::set<Index> writers = fault.processes;
        std::erase_if(writers, [&](Index process) {
            return times.contains(process) && 5 * times[process] < most;
        });
        if (!writers.empty()) fault.processes = writers;

        Finding& finding = findings_.emplace_back();
        open(finding, fault);
        const bool is_serial = 2 * fault.processes.size() <= traced_ranks_;
        finding.kind = is_serial ? "serial_io" : "uneven_io";
        finding.next_report = "files";
        const bool is_one = finding.ranks.size() <= 1;
        Time own = 0;
        for (const Index process : fault.processes) own += times[process];
        finding.text += fmt::format(
            " {} {} I/O meanwhile{}{}, mostly in {}.", ranks_as_subject(finding.ranks),
            is_one ? "does" : "do", is_serial ? ", alone" : ", unevenly",
            own == 0 ? "" : ": " + support::human_duration(own), fault.place().in_words());
    }

    const Evidence& evidence_;
    const TimeSheet& sheet_;
    const Trace& trace_;
    const Definitions& defs_;
    const std::size_t traced_ranks_;
    const Waits& waits_;
    const Blame blame_;
    const MainTimes folded_io_;
    const MainTimes compute_;
    std::vector<Finding>& findings_;
};

}  // namespace

WaitingForMpi add_wait_findings(const Evidence& evidence, bool is_flood,
                                std::vector<Finding>& findings) {
    return WaitRules(evidence, findings).apply(is_flood);
}

}  // namespace trace_run::report
