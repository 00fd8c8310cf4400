// Turns the events of lanes into what visitors are told: it keeps each lane's stack of calls.
#pragma once

#include "report/reading/view.hpp"

namespace trace_run::report {

// What a reading has met, beside the events' contents.
struct Census {
    std::uint64_t events = 0;
    std::uint64_t misnested = 0;  // Leave records that are out of order, or missing
    Time first_misnested = 0;
    Index first_misnested_on = none;

    void add(const Census& other);
};

class Replay {
public:
    struct State {
        Lane lane;
        Census census;
        bool has_begun = false;
    };

    Replay(TraceView& trace, std::vector<Visitor*> visitors);

    [[nodiscard]] State state_of(Index location) const;

    // Takes the lane's next event, which is followed by its attributes.
    void step(State& state, const Event& event) {
        Lane& lane = state.lane;
        state.census.events += event.kind == Kind::metric && event.tag != 0 ? 0 : 1;
        if (!state.has_begun) begin(state, event.time);
        lane.previous = lane.now;
        lane.now = event.time;
        lane.attributes = {&event + 1, event.attributes};
        if (event.kind == Kind::enter) return enter(lane, event);
        if (event.kind == Kind::leave) return leave(state, event);
        for (Visitor* visitor : visitors_) visitor->record(lane, event);
    }

    // After its last.
    void finish(State& state);

private:
    void begin(State& state, Time time);
    void enter(Lane& lane, const Event& event);
    void leave(State& state, const Event& event);
    void pop(Lane& lane, bool unfinished);

    TraceView& trace_;
    const Definitions& defs_;
    std::vector<Visitor*> visitors_;
    Index folded_calls_;
    Index time_in_calls_;
    Index unfinished_;
};

}  // namespace trace_run::report
