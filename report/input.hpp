// The result or the trace that a report is about. Its parts are opened when they are first needed.
#pragma once

#include <memory>

#include "report/profile/profile.hpp"
#include "report/reading/trace.hpp"
#include "report/request.hpp"

namespace trace_run::report {

struct Analysis;
class MessageListener;
class Traffic;

// The folder of a result that is named by its folder, its anchor file or its profile.
std::string result_folder(const std::string& path);

class Input {
public:
    // Throws Error if the path leads to neither a profile nor a trace.
    explicit Input(const Request& request);
    ~Input();

    // A run in profile mode has no trace, and another tool's trace has no profile of its own.
    [[nodiscard]] bool has_trace() const { return !anchor_.empty(); }
    [[nodiscard]] bool has_own_profile() const { return !profile_file_.empty(); }

    // With the request's ranks and times as its selection. Throws Error if there is none.
    Trace& trace();
    // profile.sqlite, for the request's ranks. It covers the whole run, whatever times were asked.
    Profile& own_profile();
    // The totals that the request asks for: the own profile, or else those of the trace's events.
    Profile& profile();

    // The waits and accounts of the trace, which is read for them once.
    const Analysis& analysis();
    const Traffic& traffic();

    // For a report that needs those two, the totals, and the events and messages of all processes
    // in the order of time. It must come before any of them is asked for.
    void read_in_one_pass(Visitor& visitor, MessageListener& listener);

    // True for another tool's trace, which does not say.
    bool may_have_recorded(journal::ApiSet apis);

    // Of the chosen ones, and sorted: trace-run --ranks left them out, or their files were lost.
    std::vector<std::uint32_t> ranks_without_events();

    // For totals that come from the events: says so if those lack calls.
    void note_counted_calls();
    // What the user should know about the figures so far.
    std::vector<std::string> notes();

private:
    const Request& request_;
    std::string anchor_;
    std::string profile_file_;
    std::unique_ptr<Trace> trace_;
    std::unique_ptr<Analysis> analysis_;
    std::unique_ptr<Traffic> traffic_;
    std::optional<Profile> own_profile_;
    std::optional<Profile> derived_profile_;
};

}  // namespace trace_run::report
