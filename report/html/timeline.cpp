#include "report/html/timeline.hpp"

namespace trace_run::report::html {

Timeline::Timeline(Trace& trace, Range range, const Budget& budget)
    : defs_(trace.definitions()),
      range_(range),
      scene_(trace, *this),
      slices_(trace, scene_.labels(), range, budget),
      counters_(trace, scene_.counters(), range, budget),
      most_arrows_(budget.arrows) {}

void Timeline::arrow(const Arrow& arrow) {
    ++all_arrows_;
    const Time since = arrow.kind == Arrow::Kind::message ? arrow.awaited : arrow.from.time;
    const Time length = std::max<Time>(arrow.to.time - since, 0);
    if (arrows_.admits(length)) arrows_.add({arrow, length}, most_arrows_, [](const KeptArrow&) {});
}

bool Timeline::is_drawn(Index location) const {
    const Slicer::Life& life = scene_.life(location);
    return life.is_seen && !hidden_.contains(location) &&
           (life.has_calls || defs_.locations[location].kind == Location::Kind::thread);
}

Range Timeline::range_of_events() const {
    Range range{Selection::far, -Selection::far};
    for (Index location = 0; location < defs_.locations.size(); ++location) {
        const Slicer::Life& life = scene_.life(location);
        if (life.is_seen)
            range = {std::min(range.begin, life.begin), std::max(range.end, life.end)};
    }
    return range.begin > range.end ? range_
                                   : Range{range.begin, std::max(range.end, range.begin + 1)};
}

// Nodes by their lowest rank; on each the ranks, and then the processes without MPI.
LaneOrder Timeline::lanes(const Budget& budget) const {
    const auto place_of = [this](Index process) {
        return std::pair(defs_.processes[process].rank.value_or(none), process);
    };
    std::map<std::string_view, std::pair<Index, Index>> hosts;
    for (Index process = 0; process < defs_.processes.size(); ++process) {
        auto& first = hosts.try_emplace(host_of(process, defs_), place_of(process)).first->second;
        first = std::min(first, place_of(process));
    }
    std::vector<std::array<Index, 7>> keys;
    for (Index location = 0; location < defs_.locations.size(); ++location) {
        if (!is_drawn(location)) continue;
        const Location& lane = defs_.locations[location];
        const auto host = hosts[host_of(lane.process, defs_)];
        // Lanes of ranges come between the threads and the streams.
        const Index kind = lane.kind == Location::Kind::thread  ? 0
                           : lane.kind == Location::Kind::other ? 1
                                                                : 2;
        keys.push_back({host.first, host.second, place_of(lane.process).first, lane.process, kind,
                        lane.thread, location});
    }
    std::sort(keys.begin(), keys.end());
    keys.resize(std::min(keys.size(), budget.lanes));
    LaneOrder order{{}, std::vector<Index>(defs_.locations.size(), none)};
    for (const auto& key : keys) {
        order.numbers[key.back()] = static_cast<Index>(order.locations.size());
        order.locations.push_back(key.back());
    }
    return order;
}

void Timeline::write(Contents& contents, const LaneOrder& lanes) {
    // An axis that starts at 0, or at --from, reads better than one that starts just after it.
    Range shown = range_of_events();
    if (std::abs(shown.begin - range_.begin) < shown.length() / 20)
        shown.begin = std::min(shown.begin, range_.begin);
    contents.json["range"] = {shown.begin, shown.end};
    contents.json["origin"] = range_.begin;
    write_lanes(contents, lanes);
    slices_.write(contents, lanes);
    counters_.write(contents, lanes);
    write_arrows(contents, lanes);
    std::size_t drawn = 0;
    for (Index location = 0; location < defs_.locations.size(); ++location)
        drawn += is_drawn(location) ? 1 : 0;
    contents.json["summary"].update(
        {{"arrows", all_arrows_}, {"keptArrows", arrows_.items().size()}, {"lanes", drawn}});
}

void Timeline::write_lanes(Contents& contents, const LaneOrder& lanes) const {
    Json& entries = contents.json["lanes"] = Json::array();
    for (const Index location : lanes.locations) {
        const Location& lane = defs_.locations[location];
        const std::optional<std::uint32_t> rank = defs_.rank_of(location);
        entries.push_back({{"host", contents.text(host_of(lane.process, defs_))},
                           {"process", contents.text(process_title(lane.process, defs_))},
                           {"name", contents.text(lane_title(location, defs_))},
                           {"rank", rank ? Json(*rank) : Json()},
                           {"isMain", defs_.is_main_thread(location)},
                           {"isThread", lane.kind == Location::Kind::thread},
                           {"begin", scene_.life(location).begin},
                           {"end", scene_.life(location).end}});
    }
}

// The longest first, since a page draws only so many at once.
void Timeline::write_arrows(Contents& contents, const LaneOrder& lanes) {
    arrows_.cut(contents.budget.arrows, [](const KeptArrow&) {});
    std::vector<KeptArrow> arrows = arrows_.items();
    std::stable_sort(
        arrows.begin(), arrows.end(),
        [](const KeptArrow& one, const KeptArrow& other) { return one.length > other.length; });
    Column& times = contents.columns["arrows.times"];
    Column& ends = contents.columns["arrows.lanes"];
    Column& envelopes = contents.columns["arrows.envelopes"];
    for (const KeptArrow& arrow : arrows) {
        const Index from = lanes.numbers[arrow.from.location];
        const Index to = lanes.numbers[arrow.to.location];
        if (from == none || to == none) continue;
        times.put_signed(arrow.from.time);
        times.put_signed(arrow.to.time - arrow.from.time);
        ends.put(from);
        ends.put(to);
        envelopes.put(arrow.bytes);
        envelopes.put(arrow.kind == Arrow::Kind::message ? std::uint64_t{arrow.tag} + 1 : 0);
    }
}

}  // namespace trace_run::report::html
