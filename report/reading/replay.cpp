#include "report/reading/replay.hpp"

#include <algorithm>
#include <tuple>

#include "support/error.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

constexpr std::size_t deepest_stack = 1'000'000;

void count_misnested(Replay::State& state) {
    state.census.add({0, 1, state.lane.now, state.lane.location});
}

}  // namespace

void Census::add(const Census& other) {
    const bool is_earlier = std::tie(other.first_misnested, other.first_misnested_on) <
                            std::tie(first_misnested, first_misnested_on);
    if (other.misnested != 0 && (misnested == 0 || is_earlier)) {
        first_misnested = other.first_misnested;
        first_misnested_on = other.first_misnested_on;
    }
    events += other.events;
    misnested += other.misnested;
}

Replay::Replay(TraceView& trace, std::vector<Visitor*> visitors)
    : trace_(trace),
      defs_(trace.definitions()),
      visitors_(std::move(visitors)),
      folded_calls_(defs_.attribute("folded calls")),
      time_in_calls_(defs_.attribute("time in calls")),
      unfinished_(defs_.attribute("unfinished")) {}

Replay::State Replay::state_of(Index location) const {
    return {{.location = location, .process = defs_.locations[location].process}};
}

void Replay::begin(State& state, Time time) {
    state.has_begun = true;
    state.lane.first = state.lane.previous = state.lane.now = time;
    for (Visitor* visitor : visitors_) visitor->begin(state.lane);
}

void Replay::enter(Lane& lane, const Event& event) {
    if (lane.stack.size() == deepest_stack) {
        throw support::Error("{}: calls on {} nest more than {} deep, which is the limit",
                             trace_.anchor(), defs_.describe(lane.location),
                             support::human_count(deepest_stack));
    }
    CallPaths& paths = trace_.paths();
    const bool has_caller = event.tag != none && defs_.contexts[event.tag].parent != none;
    const Index parent = has_caller ? paths.caller_of(event.tag, event.peer) : lane.path();
    Call& call = lane.stack.emplace_back();
    call.region = event.ref;
    call.path = paths.child(parent, event.ref, event.peer);
    call.context = event.tag;
    call.enter = event.time;
    if (const Event* count = lane.attribute(folded_calls_)) {
        const Event* time = lane.attribute(time_in_calls_);
        call.count = count->amount;
        if (time != nullptr) call.time_in_calls = static_cast<Time>(time->amount);
    }
    for (Visitor* visitor : visitors_) visitor->enter(lane, call);
}

void Replay::leave(State& state, const Event& event) {
    Lane& lane = state.lane;
    const auto is_left = [&event](const Call& call) { return call.region == event.ref; };
    if (lane.stack.empty() || !is_left(lane.stack.back())) {
        // EZTrace leaves its program region, and the one that it ends in, in the wrong order.
        const Region& region = defs_.regions[event.ref];
        if (!region.is_program && region.name != "EZTrace finalize") count_misnested(state);
        if (std::none_of(lane.stack.rbegin(), lane.stack.rend(), is_left)) return;
        while (!is_left(lane.stack.back())) pop(lane, !region.is_program);
    }
    pop(lane, lane.attribute(unfinished_) != nullptr);
}

void Replay::pop(Lane& lane, bool unfinished) {
    Call& call = lane.stack.back();
    call.leave = lane.now;
    call.unfinished = unfinished;
    call.time_in_calls = std::min(call.time_in_calls, call.leave - call.enter);
    for (Visitor* visitor : visitors_) visitor->leave(lane, call);
    const Time duration = call.duration();
    lane.stack.pop_back();
    lane.previous = lane.now;
    if (!lane.stack.empty()) lane.stack.back().inner += duration;
}

void Replay::finish(State& state) {
    Lane& lane = state.lane;
    lane.attributes = {};
    lane.previous = lane.now;
    while (!lane.stack.empty()) {
        count_misnested(state);
        pop(lane, true);
    }
    for (Visitor* visitor : visitors_) visitor->end(lane);
    lane.stack.shrink_to_fit();
}

}  // namespace trace_run::report
