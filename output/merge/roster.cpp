#include "output/merge/roster.hpp"

#include <algorithm>
#include <numeric>

namespace trace_run::output {
namespace {

std::vector<std::uint32_t> by_start(std::span<const Source> sources) {
    std::vector<std::uint32_t> order(sources.size());
    std::iota(order.begin(), order.end(), 0);
    const auto start_of = [&](std::uint32_t index) {
        const Outline& outline = sources[index].outline;
        return outline.clock.unix_ns(outline.rank.size != 0 ? outline.rank.time
                                                            : sources[index].process().start);
    };
    std::stable_sort(order.begin(), order.end(),
                     [&](std::uint32_t a, std::uint32_t b) { return start_of(a) < start_of(b); });
    return order;
}

}  // namespace

Roster::Roster(std::span<const Source> sources) {
    // Launchers reuse their identifiers, so a rank that comes again belongs to a later job.
    std::map<std::tuple<std::uint64_t, std::uint32_t, std::uint32_t>, std::uint32_t> times_seen;
    Interner<std::tuple<std::uint64_t, std::uint32_t, std::uint32_t>> job_numbers;
    std::vector<Seat> others;
    for (const std::uint32_t source : by_start(sources)) {
        const auto& [key, rank, size, time] = sources[source].outline.rank;
        if (size == 0) {
            others.push_back({source});
            continue;
        }
        const std::uint32_t job = job_numbers({key, size, times_seen[{key, size, rank}]++});
        if (job == jobs.size()) {
            jobs.push_back({ranks, size});
            seats.resize(ranks += size, {none, job});
        }
        seats[jobs[job].first_rank + rank].source = source;
    }
    seats.insert(seats.end(), others.begin(), others.end());
}

}  // namespace trace_run::output
