#include "output/merge/timeline.hpp"

#include <algorithm>

#include "output/merge/precedences.hpp"

namespace trace_run::output {
namespace {

std::int64_t difference(std::uint64_t a, std::uint64_t b) {
    return static_cast<std::int64_t>(a - b);
}

Ticks ticks_at(const Clock& clock, std::uint64_t unix_ns) {
    const auto ns = static_cast<double>(difference(unix_ns, clock.unix_ns(clock.first.ticks)));
    return clock.first.ticks + static_cast<Ticks>(std::llround(ns / clock.ns_per_tick()));
}

}  // namespace

Timeline::Timeline(std::span<const Source> sources, const Roster& roster) {
    find_nodes(sources, roster);
    if (nodes_.size() > 1) fit(sources, roster);
    measure(sources);
}

// Until they are fitted, a node's two offsets mark the time in which it has anything.
void Timeline::find_nodes(std::span<const Source> sources, const Roster& roster) {
    for (const Roster::Seat& seat : roster.seats) {
        if (seat.source == none) continue;
        const Outline& outline = sources[seat.source].outline;
        const auto [number, is_new] = numbers_.try_emplace(outline.domain, next_index(nodes_));
        if (is_new) nodes_.push_back({outline.domain, outline.clock, {{never, 0}, {0, 0}}});
        Node& node = nodes_[number->second];
        node.clock.extend(outline.clock.first);
        node.clock.extend(outline.clock.last);
        const auto cover = [&](Ticks first, Ticks last) {
            node.offsets.front().time = std::min(node.offsets.front().time, first);
            node.offsets.back().time = std::max({node.offsets.back().time, last, first + 1});
        };
        for (const Process& process : outline.processes) cover(process.start, process.end);
        for (const LaneSummary& lane : outline.lanes) {
            if (lane.events != 0) cover(lane.first, lane.last);
        }
    }
    if (nodes_.empty()) nodes_.push_back({.offsets = {{0, 0}, {1, 0}}});
    nodes_.front().uncertainty_ns = 0;
}

void Timeline::fit(std::span<const Source> sources, const Roster& roster) {
    const std::uint64_t origin = reference().unix_ns(nodes_.front().offsets.front().time);
    const auto local_ns = [&](std::uint32_t node, Ticks time) {
        return difference(nodes_[node].clock.unix_ns(time), origin);
    };
    std::vector<Span> spans;
    for (std::uint32_t node = 0; node < nodes_.size(); ++node) {
        const std::vector<ClockOffset>& ends = nodes_[node].offsets;
        spans.push_back({local_ns(node, ends.front().time), local_ns(node, ends.back().time) + 1});
    }
    std::vector<std::uint32_t> nodes;  // of each source
    for (const Source& source : sources) nodes.push_back(node_of(source.outline));
    const ClockFit fit =
        fit_clocks(spans, find_precedences(sources, roster, [&](std::uint32_t source, Ticks time) {
                       return Moment{nodes[source], local_ns(nodes[source], time)};
                   }));
    violations_ = fit.violations;
    worst_violation_ns_ = fit.worst_violation_ns;
    for (std::size_t index = 1; index < nodes_.size(); ++index) {
        Node& node = nodes_[index];
        const std::vector<ClockKnot>& knots = fit.nodes[index].knots;
        node.uncertainty_ns = fit.nodes[index].uncertainty_ns;
        node.wall_offset_ns = knots.front().offset_ns;
        node.drift_ppb = std::llround(
            1e9 * static_cast<double>(knots.back().offset_ns - knots.front().offset_ns) /
            static_cast<double>(knots.back().local_ns - knots.front().local_ns));
        node.offsets.clear();
        for (const ClockKnot& knot : knots) {
            const std::uint64_t unix_ns = origin + static_cast<std::uint64_t>(knot.local_ns);
            Ticks time = ticks_at(node.clock, unix_ns);
            if (!node.offsets.empty()) time = std::max(time, node.offsets.back().time + 1);
            const Ticks target =
                ticks_at(reference(), unix_ns + static_cast<std::uint64_t>(knot.offset_ns));
            node.offsets.push_back({time, difference(target, time)});
        }
    }
}

// As OTF2's reader computes it.
Ticks Timeline::corrected(std::uint32_t node, Ticks time) const {
    const std::vector<ClockOffset>& offsets = nodes_[node].offsets;
    const auto to = std::find_if(offsets.begin() + 1, offsets.end() - 1,
                                 [&](const ClockOffset& point) { return point.time >= time; });
    const ClockOffset& from = *(to - 1);
    const double slope =
        static_cast<double>(to->offset - from.offset) / static_cast<double>(to->time - from.time);
    const std::int64_t offset =
        from.offset + std::llrint(slope * static_cast<double>(difference(time, from.time)));
    return time + static_cast<Ticks>(offset);
}

void Timeline::measure(std::span<const Source> sources) {
    properties_.start = never;
    for (const Source& source : sources) {
        const std::uint32_t node = node_of(source.outline);
        for (const Process& process : source.outline.processes) {
            start_ = std::min(start_, corrected(node, process.start));
            end_ = std::max(end_, corrected(node, process.end));
        }
        for (const LaneSummary& lane : source.outline.lanes) {
            if (lane.events == 0) continue;
            properties_.start = std::min(properties_.start, corrected(node, lane.first));
            properties_.end = std::max(properties_.end, corrected(node, lane.last));
        }
    }
    start_ = std::min(start_, end_);
    if (properties_.start == never) properties_.start = properties_.end = start_;
    properties_.ticks_per_second =
        static_cast<std::uint64_t>(std::llround(1e9 / reference().ns_per_tick()));
    properties_.start_unix_ns = reference().unix_ns(properties_.start);
}

std::uint64_t Timeline::since_start_ns(std::uint32_t node, Ticks time) const {
    return duration_ns(0, std::max(corrected(node, time), start_) - start_);
}

std::uint64_t Timeline::duration_ns(std::uint32_t node, Ticks ticks) const {
    constexpr double longest_ns = 9e18;
    const double ns = static_cast<double>(ticks) * nodes_[node].clock.ns_per_tick();
    return static_cast<std::uint64_t>(std::llround(std::min(ns, longest_ns)));
}

}  // namespace trace_run::output
