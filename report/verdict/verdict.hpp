// The verdict on a run, and the words for it that the summary and the page share.
#pragma once

#include "report/verdict/findings.hpp"

namespace trace_run::report {

struct Verdict {
    Verdict(Input& input, const Request& request);

    TimeSheet sheet;
    Efficiencies efficiencies;
    SharedProcessors shared;
    std::vector<Finding> findings;
    std::vector<std::uint32_t> without_events;  // ranks
    bool is_whole;
    std::size_t ranks = 0;
    std::size_t other_processes = 0;
    std::size_t threads = 0;
    std::size_t nodes = 0;
    std::size_t ended_early = 0;
    std::optional<std::uint64_t> events;
    Time mpi_start_and_end = 0;
};

// "8 ranks on 2 nodes", "1.20 s, 5,000 events", and what else there is to know.
std::vector<std::string> run_facts(const Verdict& verdict);

// What to know before believing the figures, each as a sentence or two.
std::vector<std::string> cautions_of(const Verdict& verdict);

// The time that the shares leave out, or nothing.
std::string left_out_text(const Verdict& verdict);

// What to make of a run without findings; otherwise nothing.
std::string conclusion_of(const Verdict& verdict);

// The report to read next. With the selected times, so that it shows the same part of the run.
std::string command_for(const Finding& finding, const Request& request);

}  // namespace trace_run::report
