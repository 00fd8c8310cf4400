#include "report/input.hpp"

#include <algorithm>
#include <filesystem>

#include "journal/layout.hpp"
#include "report/analysis/analysis.hpp"
#include "report/analysis/traffic.hpp"
#include "report/profile/from_trace.hpp"
#include "support/error.hpp"
#include "support/profile_file.hpp"
#include "support/shell.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

namespace fs = std::filesystem;
namespace layout = journal::layout;
using support::Error;

// The path, or nothing if there is no such file.
std::string if_present(const fs::path& path) {
    std::error_code error;
    const bool found = fs::exists(path, error);
    if (error) throw Error("cannot read {}: {}", path.native(), error.message());
    return found ? path.native() : "";
}

// Other tools name their anchor files as they like.
std::string only_anchor_in(const fs::path& folder) {
    std::vector<std::string> anchors;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (entry.path().extension() == ".otf2") anchors.push_back(entry.path());
    }
    if (anchors.size() > 1) {
        throw Error("{} holds {} traces; name one, such as {}", folder.native(), anchors.size(),
                    *std::min_element(anchors.begin(), anchors.end()));
    }
    return anchors.empty() ? "" : anchors.front();
}

[[noreturn]] void refuse_missing(const fs::path& path) {
    throw Error("{} does not exist; give the folder of a result", path.native());
}

[[noreturn]] void refuse_cube(const Request& request) {
    throw Error(
        "{} is a CUBE profile, which has {}; try trace-report score {}", request.path,
        request.is_window() ? "no times for --from and --to" : "only the score and cube reports",
        support::shell_word(request.path));
}

}  // namespace

std::string result_folder(const std::string& path) {
    const fs::path given(path);
    std::error_code ignored;
    const bool is_part = given.extension() == ".otf2" || given.filename() == layout::profile;
    if (!is_part || fs::is_directory(given, ignored)) return path;
    return given.has_parent_path() ? given.parent_path() : ".";
}

Input::Input(const Request& request) : request_(request) {
    const fs::path path = request.path;
    const fs::path folder = result_folder(path);
    const bool is_file = !if_present(path).empty() && !fs::is_directory(path);
    if (is_file && !fs::is_regular_file(path)) {
        throw Error("{} is not a regular file; give the folder of a result", path.native());
    }
    // The reports that can read a CUBE profile open it themselves.
    if (is_file && path.extension() == fs::path(layout::cube).extension()) return;
    const bool is_part_of_result =
        path.filename() == layout::anchor || path.filename() == layout::profile;
    if (!is_part_of_result && if_present(path).empty()) refuse_missing(path);
    if (is_file && !is_part_of_result) {
        (path.extension() == ".otf2" ? anchor_ : profile_file_) = path;
        return;
    }
    profile_file_ = if_present(folder / layout::profile);
    anchor_ = if_present(folder / layout::anchor);
    if (has_own_profile() || has_trace()) return;
    if (!if_present(folder / layout::journal).empty() ||
        !if_present(folder / layout::ranks).empty()) {
        throw Error("{} is not merged yet; when the run has ended, run: trace-merge {}",
                    folder.native(), support::shell_word(folder.native()));
    }
    if (if_present(path).empty()) refuse_missing(path);
    anchor_ = only_anchor_in(folder);
    if (has_trace() || !if_present(folder / layout::cube).empty()) return;
    throw Error("{} holds no result; give the folder that trace-run named, or an OTF2 anchor file",
                path.native());
}

Input::~Input() = default;

Trace& Input::trace() {
    if (trace_) return *trace_;
    if (!has_trace() && !has_own_profile()) refuse_cube(request_);
    if (!has_trace()) {
        const bool totals_only =
            own_profile().query("SELECT 1 FROM run WHERE mode = 'profile'").step();
        throw Error("{} the events, and {} has {}",
                    request_.is_window() ? "--from and --to need" : "this report needs",
                    request_.path,
                    totals_only ? "only totals; record them with trace-run --mode trace"
                                : "no traces.otf2; give the whole folder that trace-run wrote");
    }
    trace_ = std::make_unique<Trace>(anchor_, request_.ranks, request_.from, request_.to);
    return *trace_;
}

Profile& Input::own_profile() {
    if (!has_trace() && !has_own_profile()) refuse_cube(request_);
    if (!own_profile_) own_profile_.emplace(support::open_profile(profile_file_), request_.ranks);
    return *own_profile_;
}

Profile& Input::profile() {
    if (has_own_profile() && !request_.is_window()) return own_profile();
    if (!derived_profile_) derived_profile_.emplace(profile_of(trace()), request_.ranks);
    note_counted_calls();
    return *derived_profile_;
}

const Analysis& Input::analysis() {
    if (!analysis_) analysis_ = analyse(trace());
    return *analysis_;
}

const Traffic& Input::traffic() {
    if (traffic_) return *traffic_;
    traffic_ = std::make_unique<Traffic>();
    trace().read(Trace::Order::location, Trace::Scope::chosen, {}, {traffic_.get()});
    return *traffic_;
}

void Input::read_in_one_pass(Visitor& visitor, MessageListener& listener) {
    traffic_ = std::make_unique<Traffic>();
    // At the start of a window, counters are summed over the processes.
    Company company{request_.is_window() ? Trace::Order::time : Trace::Order::nearly_time,
                    {&visitor},
                    {traffic_.get()},
                    &listener};
    std::optional<EventTotals> totals;
    if (!has_own_profile() || request_.is_window())
        company.collectors.push_back(&totals.emplace(trace()));
    analysis_ = analyse(trace(), std::move(company));
    if (totals) derived_profile_.emplace(totals->finish(), request_.ranks);
}

bool Input::may_have_recorded(journal::ApiSet apis) {
    return !has_own_profile() || (own_profile().recorded_apis() & apis) != 0;
}

std::vector<std::uint32_t> Input::ranks_without_events() {
    if (!has_trace()) return {};
    std::vector<std::uint32_t> ranks = trace().definitions().ranks_without_events();
    if (request_.ranks.empty()) return ranks;
    std::erase_if(
        ranks, [this](std::uint32_t rank) { return !journal::rank_listed(request_.ranks, rank); });
    return ranks;
}

void Input::note_counted_calls() {
    if (!trace().is_ours() || (has_own_profile() && !own_profile().has_counted_calls())) return;
    trace().note(
        "these totals are those of the events, without the calls that were only counted; "
        "trace-run --every-call records all");
}

std::vector<std::string> Input::notes() {
    std::vector<std::string> texts;
    if (has_own_profile()) texts = own_profile().notes();
    if (trace_) texts.insert(texts.end(), trace_->notes().begin(), trace_->notes().end());
    if (!trace_ || trace_->events() == 0) return texts;
    if (const auto absent = trace_->definitions().ranks_without_events(); !absent.empty()) {
        texts.push_back(fmt::format(
            "the trace has no events of {}; whatever comes from events is of the others alone, and "
            "lacks the waiting for {}",
            support::named_ranks(absent), absent.size() == 1 ? "that rank" : "those ranks"));
    }
    return texts;
}

}  // namespace trace_run::report
