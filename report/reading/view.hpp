// What everybody who reads a trace knows of it: the definitions, the part that was asked for, and
// the call paths that it has met.
#pragma once

#include <limits>

#include "report/reading/visitor.hpp"

namespace trace_run::report {

class Archive;

// The part of a trace that a report is about. Visitors see events outside it too, because calls
// and messages cross its edges, and apply it to what they count.
struct Selection {
    static constexpr Time far = std::numeric_limits<Time>::max() / 4;

    Time from = -far;
    Time to = far;
    std::vector<bool> processes;  // chosen or not

    [[nodiscard]] bool is_window() const { return from != -far || to != far; }
    [[nodiscard]] bool contains(Time time) const { return from <= time && time < to; }
    [[nodiscard]] bool touches(Time begin, Time end) const {
        return contains(begin) || overlap(begin, end) > 0;
    }
    [[nodiscard]] Time overlap(Time begin, Time end) const {
        return std::max<Time>(0, std::min(end, to) - std::max(begin, from));
    }
    // The part of a call's duration that lies inside.
    [[nodiscard]] Time share(const Call& call) const;
    // The calls that it stands for, if it reaches inside; of a run of polls, that part of them.
    [[nodiscard]] std::uint64_t count(const Call& call) const;
};

class TraceView {
public:
    TraceView(const Archive& archive, Selection selection);

    [[nodiscard]] const Archive& archive() const { return archive_; }
    [[nodiscard]] const std::string& anchor() const;
    [[nodiscard]] const std::string& creator() const;
    [[nodiscard]] bool is_ours() const { return creator().starts_with("trace-run"); }
    [[nodiscard]] const Definitions& definitions() const { return definitions_; }
    [[nodiscard]] const Selection& selection() const { return selection_; }
    [[nodiscard]] bool is_chosen(Index location) const {
        return selection_.processes[definitions_.locations[location].process];
    }
    CallPaths& paths() { return paths_; }
    [[nodiscard]] const CallPaths& paths() const { return paths_; }

private:
    const Archive& archive_;
    const Definitions& definitions_;
    Selection selection_;
    CallPaths paths_;
};

}  // namespace trace_run::report
