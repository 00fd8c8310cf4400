// trace-report html: the verdict, the timeline, the charts and the tables, as one file.
#include "report/analysis/analysis.hpp"
#include "report/export/target.hpp"
#include "report/html/page.hpp"
#include "report/html/parts.hpp"
#include "report/html/timeline.hpp"
#include "report/verdict/helper_threads.hpp"
#include "support/output_file.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace html {
namespace {

constexpr std::uint64_t smallest_page = 256 << 10;

constexpr OwnOption html_options[] = {
    output_option,
    overwrite_option,
    {"--max-size", "BYTES", "Sum up more, to stay below this size; from 256K to the default, 25M"},
};

std::uint64_t size_limit(const Request& request) {
    if (!request.has("--max-size")) return largest_page;
    const std::string& value = request.own.at("--max-size");
    std::uint64_t bytes = 0;
    if (!journal::parse_size(value, bytes) || bytes < smallest_page || bytes > largest_page) {
        throw support::Error("invalid value '{}' for --max-size; expected a size from 256K to 25M",
                             value);
    }
    return bytes;
}

void check_html(const Request& request) {
    check_target("html", request);
    size_limit(request);
}

// The bins are laid out before the events are read, over the length that the trace declares. Where
// that proves wrong, the timeline is read once more.
std::unique_ptr<Timeline> read_timeline(Input& input, const Budget& budget) {
    Trace& trace = input.trace();
    Range expected{std::max<Time>(trace.selection().from, 0),
                   std::min(trace.selection().to, trace.definitions().length)};
    expected.end = std::max(expected.end, expected.begin + 1);
    auto timeline = std::make_unique<Timeline>(trace, expected, budget);
    input.read_in_one_pass(timeline->reader(), timeline->reader());
    timeline->reader().finish();

    const Range found = timeline->range_of_events();
    const Time slack = expected.length() / 100'000;
    const bool fits = found.begin >= expected.begin - slack && found.end <= expected.end + slack;
    if (fits && found.length() > expected.length() / 4) return timeline;
    timeline.reset();
    timeline = std::make_unique<Timeline>(trace, found, budget);
    timeline->reader().read();
    return timeline;
}

// A library's own thread is in the trace once it has a sample. That is worth a lane only if it also
// makes recorded calls, or takes processor time from the program.
void hide_sleeping_helpers(Timeline& timeline, Input& input) {
    if (!input.has_own_profile()) return;
    const std::set<std::uint64_t> helpers = HelperThreads(input.own_profile()).locations;
    const Trace& trace = input.trace();
    const std::vector<Account>& accounts = input.analysis().accounts;
    for (Index location = 0; location < accounts.size(); ++location) {
        const Account& account = accounts[location];
        if (helpers.contains(trace.definitions().locations[location].id) && !account.has_calls() &&
            account.hardly_ran_in(trace.selection().overlap(account.first, account.last)))
            timeline.hide(location);
    }
}

std::string packed_contents(Input& input, const Request& request) {
    const std::uint64_t limit = size_limit(request);
    const std::unique_ptr<Timeline> timeline =
        input.has_trace() ? read_timeline(input, Budget(limit)) : nullptr;
    if (timeline) hide_sleeping_helpers(*timeline, input);
    const Verdict verdict(input, request);
    const std::vector<ShownReport> reports = reports_to_show(input, request);
    const std::vector<Flame> flames = flames_of(input, request);

    // The budget allows for what traces usually hold. For any other, it is halved until it fits.
    for (std::uint64_t size = limit; size != 0; size /= 2) {
        Contents contents{Budget(size)};
        const LaneOrder lanes = timeline ? timeline->lanes(contents.budget) : LaneOrder();
        if (timeline) {
            timeline->write(contents, lanes);
            write_critical_path(contents, input, lanes);
            write_matrix(contents, input);
        }
        write_verdict(contents, verdict, input, request, lanes);
        write_flames(contents, flames);
        write_tables(contents, reports);
        std::string packed = contents.packed();
        if (page_start.size() + packed.size() + page_end.size() < limit) return packed;
    }
    throw support::Error("this page does not fit in {}; raise --max-size, or choose fewer --ranks",
                         support::human_bytes(limit));
}

void write_html(Input& input, const Request& request) {
    constexpr std::string_view signature =
        "<!doctype html>\n<!-- Written by trace-report html. -->\n";
    write_target(request, {".html", signature}, [&](const std::string& path) {
        const std::string contents = packed_contents(input, request);
        support::OutputFile file(path);
        file.write(page_start);
        file.write(contents);
        file.write(page_end);
        file.close();
    });
}

}  // namespace
}  // namespace html

const Report html_report{
    .name = "html",
    .summary = "One page for a browser: verdict, timeline, charts and tables",
    .write = html::write_html,
    .options = html::html_options,
    .check = html::check_html,
};

}  // namespace trace_run::report
