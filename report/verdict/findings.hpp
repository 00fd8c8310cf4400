// What costs a run most, in plain words.
#pragma once

#include "report/verdict/efficiencies.hpp"
#include "report/verdict/shared_processors.hpp"

namespace trace_run::report {

// Less of the run than this is never worth a finding.
inline constexpr double least_share = 0.05;

struct Finding {
    std::string_view kind;
    Time cost = 0;                     // summed over ranks and threads
    double share = 0;                  // of the run
    std::vector<std::uint32_t> ranks;  // whose fault it is; sorted
    Place place;                       // where the time is lost
    std::optional<Place> cause;        // the code at fault, if that is elsewhere
    std::string text;
    std::string_view next_report;
    Span worst;  // its location is none if there are no events
};

// What the rules have to go by.
struct Evidence {
    Input& input;
    const TimeSheet& sheet;
    const Efficiencies& efficiencies;
    const SharedProcessors& shared;
    Time run = 0;      // of the main threads
    Time threads = 0;  // of all that work
};

bool is_too_short_to_judge(const TimeSheet& sheet);

// The costliest first. None for a healthy run.
std::vector<Finding> findings_of(Input& input, const TimeSheet& sheet,
                                 const Efficiencies& efficiencies, const SharedProcessors& shared);

// Waiting whose cause is the cost of communicating, and so belongs to the finding about that.
struct WaitingForMpi {
    std::map<std::string, Time> by_function;
    Time for_latency = 0;
};

// With `is_flood`, the briefest delays count as latency, not as somebody's fault.
WaitingForMpi add_wait_findings(const Evidence& evidence, bool is_flood,
                                std::vector<Finding>& findings);

void add_openmp_findings(const Evidence& evidence, std::vector<Finding>& findings);

// "41%", "0.4%".
std::string percent_text(double share);
// "Rank 5", "Ranks 0-3".
std::string ranks_as_subject(std::span<const std::uint32_t> ranks);

}  // namespace trace_run::report
