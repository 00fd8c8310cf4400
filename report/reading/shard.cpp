#include "report/reading/shard.hpp"

#include <algorithm>

namespace trace_run::report {
namespace {

constexpr std::size_t most_events_ahead = 512;
constexpr std::size_t teams_that_stay_cached = 32;
constexpr std::size_t events_ahead_in_all = std::size_t{1} << 20;
// Before any event, so that a file that cannot be opened is refused before anything is printed.
constexpr Time time_of_opening = std::numeric_limits<Time>::min();

std::vector<std::unique_ptr<Scanner>> make_scanners(const Plan& plan, TraceView& view) {
    std::vector<std::unique_ptr<Scanner>> scanners;
    scanners.reserve(plan.scans.size());
    for (const std::string& name : plan.scans) scanners.push_back(Scan::named(name).make(view));
    return scanners;
}

std::vector<Visitor*> as_visitors(const std::vector<std::unique_ptr<Scanner>>& scanners) {
    std::vector<Visitor*> visitors;
    visitors.reserve(scanners.size());
    for (const auto& scanner : scanners) visitors.push_back(scanner.get());
    return visitors;
}

}  // namespace

Shard::Shard(const Setting& setting, std::vector<Index> locations)
    : setting_(setting),
      locations_(std::move(locations)),
      view_(setting.trace.archive(), setting.trace.selection()),
      sources_(view_.archive(), setting.shards),
      scanners_(make_scanners(setting.plan, view_)),
      replay_(view_, as_visitors(scanners_)),
      lead_(lead_in(view_.definitions(), setting.plan.wants_events)),
      cursors_(locations_.size()) {}

bool Shard::fill(Parcel& parcel) {
    post_now_.parcel = post_.parcel = &parcel;
    try {
        if (!std::exchange(has_started_, true)) start();
        while (parcel.size() < parcel_bytes) {
            if (setting_.is_cancelled.load(std::memory_order_relaxed)) return false;
            if (!turns_.empty()) {
                take_turn();
            } else if (opened_ < cursors_.size()) {
                open(static_cast<Index>(opened_++));
            } else {
                return false;
            }
        }
        return true;
    } catch (const std::exception& error) {
        post_ = post_now_;
        post_failure(error);
        return false;
    }
}

void Shard::start() {
    const Definitions& defs = view_.definitions();
    for (const Index location : locations_) ++lanes_left_[defs.locations[location].process];
    if (setting_.plan.order == Order::location) return;
    sources_.expect(locations_);
    while (opened_ < cursors_.size() && !setting_.is_cancelled) open(static_cast<Index>(opened_++));
    if (setting_.plan.order == Order::nearly_time) join_teams();
    std::sort(turns_.begin(), turns_.end());
    // A process's lanes must be scanned in the order of time, so only whole ones play ahead.
    if (setting_.plan.order == Order::nearly_time && !scanners_.empty() &&
        turns_.size() > teams_that_stay_cached) {
        events_ahead_ =
            std::min(events_ahead_in_all / setting_.shards / turns_.size(), most_events_ahead);
    }
}

// The cursor is a team of its own at first.
void Shard::open(Index cursor) {
    const Index location = locations_[cursor];
    const Order order = setting_.plan.order;
    post_now_.key = post_.key = {time_of_opening, location};
    Cursor& own = cursors_[cursor];
    own.state = replay_.state_of(location);
    // A stream shares its GPU with those of other processes, so it waits for its exact turn.
    own.may_lead = order != Order::nearly_time ||
                   view_.definitions().locations[location].kind != Location::Kind::stream;
    own.source = sources_.open(location);
    if (!own.source || !refill(own)) {
        end_lane(own);
        return post_outboxes();
    }
    turns_.push_back({order == Order::location ? time_of_opening : own.next->time, location,
                      static_cast<Index>(teams_.size())});
    teams_.push_back({{{own.next->time, location, cursor}}});
}

void Shard::join_teams() {
    std::unordered_map<Index, Index> team_of;  // each process
    std::vector<Turn> turns;
    for (const Turn& turn : turns_) {
        const Turn first = teams_[turn.whose].cursors.front();
        const Index process = cursors_[first.whose].state.lane.process;
        const auto [team, is_new] = team_of.try_emplace(process, turn.whose);
        is_new ? turns.push_back(turn) : teams_[team->second].cursors.push_back(first);
    }
    for (Turn& turn : turns) {
        std::vector<Turn>& cursors = teams_[turn.whose].cursors;
        std::sort(cursors.begin(), cursors.end());
        turn.time = cursors.front().time;
    }
    turns_ = std::move(turns);
}

void Shard::take_turn() {
    Turn& turn = turns_.front();
    Team& team = teams_[turn.whose];
    post_now_.key = post_.key = turn;
    if (team.posted == team.ahead.size())
        events_ahead_ == 0 ? static_cast<void>(play(team)) : play_ahead(team);

    const std::size_t first = team.posted;
    while (team.posted != team.ahead.size() && frame_at(team.ahead, team.posted).time == turn.time)
        team.posted += frame_at(team.ahead, team.posted).room();
    post_.parcel->insert(post_.parcel->end(), team.ahead.data() + first,
                         team.ahead.data() + team.posted);

    if (team.posted != team.ahead.size()) {
        turn.time = frame_at(team.ahead, team.posted).time;
    } else if (team.cursors.empty()) {
        team = {};
        turn = turns_.back();
        turns_.pop_back();
    } else if (setting_.plan.order != Order::location) {
        turn.time = team.cursors.front().time;
    }
    sink(turns_);
}

// Among thousands of processes, each turn would have to fetch all that it uses from memory.
void Shard::play_ahead(Team& team) {
    team.ahead.clear();
    team.posted = 0;
    post_.parcel = &team.ahead;
    try {
        for (std::size_t events = 0; events < events_ahead_ && !team.cursors.empty();) {
            post_.key.time = team.cursors.front().time;
            events += play(team);
        }
    } catch (const std::exception& error) {
        post_failure(error);
        team.cursors.clear();
    }
    post_ = post_now_;
}

// One turn, whose end depends on the team's own events alone. Returns their number.
std::size_t Shard::play(Team& team) {
    const Order order = setting_.plan.order;
    const Time limit = order == Order::location ? Selection::far
                       : order == Order::time   ? post_.key.time + 1
                                                : post_.key.time + lead_.time;
    std::vector<Turn>& heap = team.cursors;
    std::size_t events = 0;
    do {
        Cursor& cursor = cursors_[heap.front().whose];
        Time until = limit;
        for (std::size_t other = 1; other < std::min<std::size_t>(heap.size(), 3); ++other)
            until = std::min(until, heap[other].time);
        events += advance(cursor, until, cursor.may_lead ? lead_.events - events : 1);
        if (cursor.next != cursor.end || refill(cursor)) {
            heap.front().time = cursor.next->time;
        } else {
            end_lane(cursor);
            heap.front() = heap.back();
            heap.pop_back();
        }
        sink(heap);
    } while (!heap.empty() && heap.front().time < limit && events < lead_.events &&
             cursors_[heap.front().whose].may_lead);
    post_outboxes();
    return events;
}

// Takes one event, and further ones of the batch before that time. Returns how many.
std::size_t Shard::advance(Cursor& cursor, Time until, std::size_t most_events) {
    const Event* const first = cursor.next;
    const Event* next = first;
    const bool is_scanned = !scanners_.empty();
    std::size_t events = 0;
    do {
        if (is_scanned) replay_.step(cursor.state, *next);
        next += 1 + next->attributes;
    } while (++events < most_events && next != cursor.end && next->time < until);
    cursor.next = next;
    if (setting_.plan.wants_events) {
        post_(Frame::events, cursor.state.lane.location, std::as_bytes(std::span(first, next)));
    }
    return events;
}

bool Shard::refill(Cursor& cursor) {
    const std::span<const Event> batch = cursor.source->next();
    cursor.next = batch.data();
    cursor.end = batch.data() + batch.size();
    if (batch.empty()) cursor.source.reset();
    setting_.progress.advance(batch.size());
    return !batch.empty();
}

void Shard::end_lane(Cursor& cursor) {
    const Lane& lane = cursor.state.lane;
    if (cursor.state.has_begun) replay_.finish(cursor.state);
    post_(Frame::lane_end, lane.location, std::as_bytes(std::span(&cursor.state.census, 1)));
    if (--lanes_left_[lane.process] != 0) return;
    for (const auto& scanner : scanners_) scanner->finish(lane.process);
}

void Shard::post_outboxes() {
    for (std::uint32_t index = 0; index < scanners_.size(); ++index) {
        const std::span<const std::byte> contents = scanners_[index]->outbox.take();
        if (contents.empty()) continue;
        if (const CallPaths& paths = view_.paths(); paths_posted_ < paths.size()) {
            const CallPath* first = &paths[static_cast<Index>(paths_posted_)];
            post_now_(Frame::paths, locations_.front(),
                      std::as_bytes(std::span(first, paths.size() - paths_posted_)));
            paths_posted_ = paths.size();
        }
        post_(Frame::scanned + index, locations_.front(), contents);
    }
}

void Shard::post_failure(const std::exception& error) {
    post_(Frame::failure, none, std::as_bytes(std::span(std::string_view(error.what()))));
}

}  // namespace trace_run::report
