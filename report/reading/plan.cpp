#include "report/reading/plan.hpp"

#include <algorithm>

namespace trace_run::report {

Lead lead_in(const Definitions& definitions, bool has_visitors) {
    constexpr Time shortest = 100'000;
    constexpr std::size_t processes_that_stay_cached = 64;
    constexpr std::size_t events_in_a_round = std::size_t{1} << 19;
    const std::size_t processes = std::max<std::size_t>(definitions.processes.size(), 1);
    const std::size_t factor =
        std::clamp<std::size_t>(processes / processes_that_stay_cached, 1, 32);
    return {has_visitors ? shortest : shortest * static_cast<Time>(factor),
            std::clamp<std::size_t>(events_in_a_round / processes, 4, 512)};
}

std::vector<std::vector<Index>> divide(std::span<const Index> locations, std::size_t parts,
                                       const Definitions& definitions) {
    constexpr double events_worth_an_opening = 1000;
    constexpr std::uint64_t most_believable = std::uint64_t{1} << 48;
    std::vector<double> weights(definitions.processes.size());
    double all = 0;
    for (const Index location : locations) {
        const Location& place = definitions.locations[location];
        const double weight = events_worth_an_opening +
                              static_cast<double>(std::min(place.declared_events, most_believable));
        weights[place.process] += weight;
        all += weight;
    }
    // A process goes to the part that its middle falls in.
    std::vector<std::size_t> part_of;
    double before = 0;
    for (const double weight : weights) {
        const double middle = (before + weight / 2) / std::max(all, 1.0);
        part_of.push_back(
            std::min(static_cast<std::size_t>(middle * static_cast<double>(parts)), parts - 1));
        before += weight;
    }
    std::vector<std::vector<Index>> shares(parts);
    for (const Index location : locations)
        shares[part_of[definitions.locations[location].process]].push_back(location);
    return shares;
}

}  // namespace trace_run::report
