// The table of reports. A new one is a file that defines a Report, and a line in report.cpp.
#pragma once

#include <span>

#include "report/input.hpp"

namespace trace_run::report {

using Tables = std::vector<support::Table>;

// One that not every report takes. Its value is found in Request::own.
struct OwnOption {
    std::string_view flag;
    std::string_view value_name;  // empty for a switch
    std::string_view help;
    char letter = 0;
};

struct Report {
    std::string_view name;
    std::string_view summary;
    // Gives every row, the most important first.
    Tables (*make)(Input& input, const Request& request) = nullptr;
    // Prints what is no table, or too long to hold; it goes before `make`. With neither of the
    // two, trace-merge answers.
    void (*write)(Input& input, const Request& request) = nullptr;
    std::optional<journal::Api> needs;
    journal::ApiSet partly_from = 0;  // what gives some of the rows without that
    std::size_t rows_for_people = 0;  // of each table, unless --top says otherwise; 0: all
    std::span<const OwnOption> options;
    bool takes_two_results = false;
    // Whether it follows the summary under --tables, if it has rows.
    enum class Stats : std::uint8_t { never, with_events, always } in_stats = Stats::never;
    // Throws Error for options that do not go together, before anything is read.
    void (*check)(const Request& request) = nullptr;
};

extern const Report blame_report;
extern const Report calls_report;
extern const Report compare_report;
extern const Report critical_path_report;
extern const Report efficiency_report;
extern const Report export_report;
extern const Report files_report;
extern const Report html_report;
extern const Report locks_report;
extern const Report matrix_report;
extern const Report memory_report;
extern const Report messages_report;
extern const Report openmp_report;
extern const Report ranks_report;
extern const Report summary_report;
extern const Report trace_report;
extern const Report waits_report;

// The first is the default.
std::span<const Report* const> reports();
// Null if there is none.
const Report* report_named(std::string_view name);

// Checks that the run recorded what the report needs, makes it, and cuts it to length.
Tables make_report(const Report& report, Input& input, const Request& request);

// Any report, to standard output.
void print_report(const Report& report, Input& input, const Request& request);

}  // namespace trace_run::report
