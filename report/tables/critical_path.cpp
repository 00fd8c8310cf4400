// The functions on the critical path.
#include "report/analysis/critical_path.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "report/analysis/sampled_functions.hpp"
#include "report/arithmetic.hpp"
#include "report/cells.hpp"
#include "report/report.hpp"
#include "report/tables/place.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

struct PathTime {
    double on_path = 0;
    double everywhere = 0;  // on the main threads

    void add(const PathTime& other) {
        on_path += other.on_path;
        everywhere += other.everywhere;
    }
};

// Charges calls and samples with a clock that runs only on the location that the path is on.
class PathWalker final : public Visitor {
public:
    PathWalker(Trace& trace, const Analysis& analysis)
        : trace_(trace),
          defs_(trace.definitions()),
          functions_(defs_),
          path_(defs_, analysis),
          span_(path_.next()),
          lanes_(defs_.locations.size()) {}

    // By location, call path, and the function sampled within it or none.
    FlatMap<3, PathTime> times;

    void begin(const Lane& lane) override { take_time(lane); }
    void end(const Lane& lane) override { charge(lane, CallPaths::root, none, take_time(lane)); }
    void enter(const Lane& lane, const Call&) override {
        charge(lane, lane.outer_path(), none, take_time(lane));
    }

    void leave(const Lane& lane, const Call& call) override {
        const PathTime time = take_time(lane);
        const bool is_partial = call.is_folded() && call.leave > call.enter;
        const double inside = is_partial ? static_cast<double>(call.time_in_calls) /
                                               static_cast<double>(call.leave - call.enter)
                                         : 1;
        charge(lane, call.path, none, {time.on_path * inside, time.everywhere * inside});
        if (is_partial) {
            charge(lane, lane.outer_path(), none,
                   {time.on_path * (1 - inside), time.everywhere * (1 - inside)});
        }
    }

    void record(const Lane& lane, const Event& event) override {
        if (event.kind != Kind::sample || !trace_.selection().contains(lane.now)) return;
        if (!lane.is_in_own_code(defs_)) return;
        advance(lane.now);
        const bool is_on_path =
            span_ && span_->location == lane.location && span_->begin <= lane.now;
        const auto period = static_cast<double>(event.amount);
        charge(lane, lane.path(), functions_[event.ref], {is_on_path ? period : 0, period});
    }

private:
    struct LaneState {
        Time charged = 0;
        Time on_path = 0;  // since then
    };

    void advance(Time now) {
        for (; span_ && span_->begin < now; span_ = path_.next()) {
            const Time end = std::min(span_->end, now);
            lanes_[span_->location].on_path +=
                trace_.selection().overlap(std::exchange(span_->begin, end), end);
            if (span_->end >= now) return;
        }
    }

    PathTime take_time(const Lane& lane) {
        advance(lane.now);
        LaneState& state = lanes_[lane.location];
        return {static_cast<double>(std::exchange(state.on_path, 0)),
                static_cast<double>(
                    trace_.selection().overlap(std::exchange(state.charged, lane.now), lane.now))};
    }

    void charge(const Lane& lane, Index path, Index function, const PathTime& time) {
        if (time.everywhere != 0) times[{lane.location, path, function}].add(time);
    }

    Trace& trace_;
    const Definitions& defs_;
    SampledFunctions functions_;
    CriticalPath path_;
    std::optional<Span> span_;
    std::vector<LaneState> lanes_;
};

struct PathRow {
    PathTime time;
    std::map<std::uint32_t, double> by_rank;
};

// Samples divide the time of the call path that they fell into.
std::map<Place, PathRow> rows_of(const Trace& trace, const FlatMap<3, PathTime>& times,
                                 const Waits& waits) {
    const Definitions& defs = trace.definitions();

    FlatMap<2, PathTime> sampled;
    for (const auto& [key, time] : times) {
        if (key[2] != none) sampled[{key[0], key[1]}].add(time);
    }
    std::map<Place, PathRow> rows;
    for (const auto& [key, time] : times) {
        const auto [location, path, function] = key;
        const PathTime* whole = times.find({location, path, none});
        if (whole == nullptr) continue;
        const auto part = [&, &time = time, function = function](double PathTime::*field,
                                                                 const PathTime& samples) {
            const double all = std::max(samples.*field, enough_samples * whole->*field);
            if (all == 0) return 0.0;
            return whole->*field *
                   (function == none ? 1 - samples.*field / all : time.*field / all);
        };
        const PathTime samples = sampled[{location, path}];
        const double on_path = trace.is_chosen(location) ? part(&PathTime::on_path, samples) : 0;
        PathRow& row = rows[function == none ? Place::of(trace, path)
                                             : Place::of_function(defs.regions[function])];
        row.time.add(
            {on_path, defs.is_principal(location) ? part(&PathTime::everywhere, samples) : 0});
        if (const auto rank = defs.rank_of(location); rank && on_path > 0)
            row.by_rank[*rank] += on_path;
    }
    for (const auto& [key, total] : waits.totals) {
        if (defs.is_principal(key[0]))
            rows[Place::of(trace, key[1])].time.everywhere -= static_cast<double>(total.waited);
    }
    return rows;
}

Tables make_critical_path(Input& input, const Request& /*request*/) {
    using support::Unit;
    const Analysis& analysis = input.analysis();
    Trace& trace = input.trace();
    const Definitions& defs = trace.definitions();
    PathWalker walker(trace, analysis);
    trace.read(Trace::Order::time, Trace::Scope::all, {&walker});
    const std::map<Place, PathRow> rows = rows_of(trace, walker.times, analysis.waits);

    const auto compared =
        std::count_if(defs.processes.begin(), defs.processes.end(), [&](const Process& each) {
            return each.main_thread != none && analysis.accounts[each.main_thread].has_events &&
                   defs.is_principal(each.main_thread);
        });
    double length = 0;
    for (const auto& [place, row] : rows) length += row.time.on_path;
    support::Table table{{{"path_percent", "Share", Unit::percent},
                          {"path_ns", "On path", Unit::nanoseconds},
                          {"imbalance_ns", "Imbalance", Unit::nanoseconds},
                          {"rank", "Rank", Unit::number},
                          {"rank_ns", ""}}};
    Place::add_columns(table);
    for (const auto& [place, row] : rows) {
        const Time time = std::llround(row.time.on_path);
        if (time <= 0) continue;
        const double mean =
            row.time.everywhere / static_cast<double>(std::max<std::ptrdiff_t>(compared, 1));
        const auto most = largest_in(row.by_rank);
        std::vector<support::Cell> cells{ratio_cell(100 * row.time.on_path, length),
                                         time,
                                         std::max<Time>(0, std::llround(row.time.on_path - mean)),
                                         {},
                                         {}};
        if (most != row.by_rank.end()) {
            cells[3] = most->first;
            cells[4] = std::llround(most->second);
        }
        place.add_cells(cells);
        table.add(std::move(cells));
    }
    sort_by(table, "path_ns");
    table.footer = fmt::format("{} in all. Rank: the one with most of that time.",
                               support::human_duration(std::llround(length)));
    return {std::move(table)};
}

}  // namespace

const Report critical_path_report{
    .name = "critical_path",
    .summary = "The functions that decide how long the run takes",
    .make = make_critical_path,
    .rows_for_people = 20,
};

}  // namespace trace_run::report
