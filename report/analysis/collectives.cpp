#include "report/analysis/collectives.hpp"

#include <otf2/OTF2_Events.h>

namespace trace_run::report {
namespace {

constexpr std::size_t most_arrivals_held = std::size_t{1} << 19;

}  // namespace

CollectiveMatcher::CollectiveMatcher(const Definitions& definitions, CollectiveListener& listener)
    : defs_(definitions),
      listener_(listener),
      memberships_(definitions.processes.size()),
      is_left_out_(definitions.processes.size()) {}

CollectiveMatcher::Series& CollectiveMatcher::series_of(Index communicator, std::uint64_t ordinal) {
    const auto [entry, is_new] = series_.try_emplace(communicator);
    if (is_new) entry->second.first = ordinal;
    if (!is_new || communicator == none) return entry->second;
    const Communicator& comm = defs_.communicators[communicator];
    for (const Index group : {comm.members, comm.remote}) {
        if (group == none) continue;
        for (const Index location : defs_.groups[group]) {
            if (location == none || !defs_.locations[location].has_events) continue;
            const Index process = defs_.locations[location].process;
            if (is_left_out_[process]) continue;
            memberships_[process].push_back(communicator);
            ++entry->second.members;
        }
    }
    return entry->second;
}

void CollectiveMatcher::record(const Moment& now, Index process, const Event& event) {
    const Arrival arrival{now, event.peer == defs_.processes[process].main_thread,
                          event.peer != none, event.amount != 0 || event.extra != 0};
    const std::uint64_t ordinal = ordinals_[{event.ref, process}]++;
    Series& series = series_of(event.ref, ordinal);
    if (series.members < 2 || ordinal < series.first ||
        ordinal > series.first + series.open.size()) {
        return listener_.gathered({event.ref, event.detail, {arrival}});
    }
    if (ordinal == series.first + series.open.size()) {
        series.open.push_back({event.ref, event.detail, std::exchange(spare_, {})});
    }
    Collective& collective = series.open[ordinal - series.first];
    if (collective.operation == event.detail) {
        collective.arrivals.push_back(arrival);
    } else {
        // It keeps its seat, so that the later ones still line up.
        ++mismatches_;
        collective.arrivals.emplace_back();
        listener_.gathered({event.ref, event.detail, {arrival}});
    }
    if (++arrivals_held_ > most_arrivals_held) close_first(series);
    close_complete(series);
    if (event.detail == OTF2_COLLECTIVE_OP_DESTROY_HANDLE && series.open.empty())
        series_.erase(event.ref);
}

void CollectiveMatcher::close_complete(Series& series) {
    while (!series.open.empty()) {
        const std::vector<std::uint64_t>& gone = series.departures;
        const std::size_t missing =
            std::upper_bound(gone.begin(), gone.end(), series.first) - gone.begin();
        if (series.open.front().arrivals.size() + missing < series.members) return;
        close_first(series);
    }
}

void CollectiveMatcher::close_first(Series& series) {
    std::vector<Arrival>& arrivals = series.open.front().arrivals;
    arrivals_held_ -= arrivals.size();
    std::erase_if(arrivals, [](const Arrival& arrival) { return !arrival.is_known(); });
    listener_.gathered(series.open.front());
    spare_ = std::move(arrivals);
    spare_.clear();
    series.open.pop_front();
    ++series.first;
}

void CollectiveMatcher::leave_out(Index process) {
    is_left_out_[process] = true;
    for (const Index communicator : std::exchange(memberships_[process], {})) {
        if (!series_.contains(communicator)) continue;
        Series& series = series_.at(communicator);
        const std::uint64_t ordinal = ordinals_[{communicator, process}];
        std::vector<std::uint64_t>& gone = series.departures;
        gone.insert(std::upper_bound(gone.begin(), gone.end(), ordinal), ordinal);
        close_complete(series);
    }
}

void CollectiveMatcher::finish() {
    for (auto& [communicator, series] : series_) {
        while (!series.open.empty()) close_first(series);
    }
}

}  // namespace trace_run::report
