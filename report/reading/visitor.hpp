// What an analysis is told while a trace is read.
#pragma once

#include <span>

#include "report/reading/call_paths.hpp"
#include "report/reading/event.hpp"

namespace trace_run::report {

// One visit to a region: an Enter and its Leave, of either family of records.
struct Call {
    Index region = none;
    Index path = none;     // in CallPaths
    Index context = none;  // if it was entered as a calling context
    Time enter = 0;
    Time leave = 0;  // once it is left
    Time inner = 0;  // spent so far in the calls that it made
    // A run of empty polls is one Call, which stands for `count` calls that took `time_in_calls`.
    std::uint64_t count = 1;
    Time time_in_calls = -1;
    bool unfinished = false;  // cut off by the end of its process or of the trace, or by a jump

    [[nodiscard]] bool is_folded() const { return time_in_calls >= 0; }
    [[nodiscard]] Time duration() const { return is_folded() ? time_in_calls : leave - enter; }
};

// A location, as far as it has been read.
struct Lane {
    Index location = none;
    Index process = none;
    Time first = 0;                     // of its first event
    Time previous = 0;                  // of the event before the current one
    Time now = 0;                       // of the current event
    std::vector<Call> stack;            // the open calls, the innermost last
    std::span<const Event> attributes;  // of the current event, except "call site"

    [[nodiscard]] Index path() const { return stack.empty() ? CallPaths::root : stack.back().path; }

    // That of the innermost call's caller.
    [[nodiscard]] Index outer_path() const {
        return stack.size() < 2 ? CallPaths::root : stack.end()[-2].path;
    }

    [[nodiscard]] bool is_in_own_code(const Definitions& definitions) const {
        return stack.empty() ||
               definitions.regions[stack.back().region].activity == Activity::compute;
    }
    // Whether the innermost call is I/O that MPI does for an MPI-IO call, whose time it is too.
    [[nodiscard]] bool is_in_mpis_own_io(const Definitions& definitions) const {
        if (stack.size() < 2 || definitions.regions[stack.back().region].api != "io") return false;
        const Region& outer = definitions.regions[stack.end()[-2].region];
        return outer.is_mpi && outer.activity == Activity::io;
    }
    // `name` is from Definitions::attribute. Null if the current event lacks it.
    [[nodiscard]] const Event* attribute(Index name) const {
        for (const Event& each : attributes) {
            if (each.ref == name) return &each;
        }
        return nullptr;
    }
};

// Calls always nest and end, whatever the trace holds, and a lane's time never runs backwards.
class Visitor {
public:
    virtual ~Visitor() = default;

    // Before a lane's first event, and after its last. Not for a location without events.
    virtual void begin(const Lane&) {}
    virtual void end(const Lane&) {}

    // In both, the call is the last of the lane's stack.
    virtual void enter(const Lane&, const Call&) {}
    virtual void leave(const Lane&, const Call&) {}

    // Every other kind of event.
    virtual void record(const Lane&, const Event&) {}
};

}  // namespace trace_run::report
