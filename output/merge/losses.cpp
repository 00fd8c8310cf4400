#include "output/merge/losses.hpp"

#include <algorithm>
#include <cerrno>

#include "journal/layout.hpp"
#include "support/error.hpp"
#include "support/units.hpp"

namespace trace_run::output {
namespace {

using journal::Stop;
using support::counted;
using support::human_duration;
using support::named_ranks;

// The processes to which one thing has happened.
class Sufferers {
public:
    void add(std::uint32_t rank, const Process& process, std::uint64_t amount = 0) {
        if (rank != none) {
            ranks_.push_back(rank);
        } else if (others_++ == 0) {
            other_ = fmt::format("{} (process {})", fs::path(process.path).filename().native(),
                                 process.pid);
        }
        total += amount;
        least = std::min(least, amount);
    }

    [[nodiscard]] bool any() const { return !ranks_.empty() || others_ != 0; }
    [[nodiscard]] std::string names() const {
        if (others_ == 0) return named_ranks(ranks_);
        if (!ranks_.empty()) {
            return fmt::format("{} and {}", named_ranks(ranks_),
                               counted(others_, "other process", "other processes"));
        }
        return others_ == 1 ? other_ : counted(others_, "process", "processes");
    }

    std::uint64_t total = 0;
    std::uint64_t least = ~std::uint64_t{0};

private:
    std::vector<std::uint32_t> ranks_;
    std::size_t others_ = 0;
    std::string other_;
};

std::string reason_for(const Losses& losses) {
    switch (losses.stop_errno == ENOSPC ? Stop::disk_low : losses.stop) {
        case Stop::max_size: return "the trace reached --max-size";
        case Stop::disk_low: return "the disk was nearly full";
        case Stop::file_limit: return "a file reached the size limit (ulimit -f)";
        default:
            return fmt::format("writing failed ({})",
                               support::errno_text(static_cast<int>(losses.stop_errno)));
    }
}

class Tally {
public:
    void add(const Run& run, std::uint32_t rank, const Outline& outline, const Process& process) {
        const Losses& losses = process.losses;
        if (losses.stop != Stop::none) {
            stopped_[reason_for(losses)].add(
                rank, process,
                run.timeline.since_start_ns(run.timeline.node_of(outline), losses.stop_time));
        }
        if (losses.calls != 0) uncounted_.add(rank, process, losses.calls);
        if (losses.gpu_dropped != 0) gpu_dropped_.add(rank, process, losses.gpu_dropped);
        if (losses.gpu_incomplete != 0) gpu_incomplete_.add(rank, process, losses.gpu_incomplete);
        if (losses.no_events) without_events_.add(rank, process);
        if (process.fate.kind == Fate::Kind::running) {
            running_.add(rank, process);
        } else if (losses.is_damaged()) {
            damaged_.add(rank, process, losses.unreadable_bytes);
        } else if (losses.no_end) {
            unended_.add(rank, process);
        }
        for (const std::string& text : outline.notes) noted_[text].add(rank, process);
    }

    void describe(std::vector<std::string>& notes) const {
        const auto note = [&](const Sufferers& who, std::string_view format, const auto&... more) {
            if (who.any()) notes.push_back(fmt::format(fmt::runtime(format), who.names(), more...));
        };
        for (const auto& [reason, who] : stopped_) {
            note(who, "the events of {} stop after {}, because {}; the totals cover the whole run",
                 human_duration(who.least), reason);
        }
        note(uncounted_, "{} had threads for which there was no room; {} of theirs are missing",
             counted(uncounted_.total, "call"));
        note(gpu_dropped_, "{}: CUPTI dropped {}, for lack of room in its buffers",
             counted(gpu_dropped_.total, "GPU record"));
        note(gpu_incomplete_,
             "{}: {} left out as incomplete; work that has not ended when its process does has no "
             "time, so synchronise before exit",
             counted(gpu_incomplete_.total, "GPU record is", "GPU records are"));
        note(damaged_,
             "the journal of {} is damaged: {} lost, and with them all later messages; the rest is "
             "in the result, and the files are kept in {}/",
             damaged_.total != 0 ? support::human_bytes(damaged_.total) + " of records are"
                                 : "some records are",
             journal::layout::damaged);
        note(unended_,
             "the journal of {} has no end: the last events and totals of each thread are lost");
        note(without_events_,
             "the event files of {} are missing or cut off; only the totals are in the result");
        note(running_,
             "{} had not ended; the result has what was recorded so far, and another trace-merge "
             "adds the rest");
        for (const auto& [text, who] : noted_) note(who, "{}: {}", text);
    }

private:
    std::map<std::string, Sufferers> stopped_;
    std::map<std::string, Sufferers> noted_;
    Sufferers uncounted_;
    Sufferers gpu_dropped_;
    Sufferers gpu_incomplete_;
    Sufferers damaged_;
    Sufferers unended_;
    Sufferers without_events_;
    Sufferers running_;
};

void describe_clocks(const Timeline& timeline, std::vector<std::string>& notes) {
    if (timeline.violations() != 0) {
        notes.push_back(fmt::format(
            "the nodes' clocks could not be fully corrected: {} still out of order, by up to {}",
            counted(timeline.violations(), "message or collective is",
                    "messages or collectives are"),
            human_duration(static_cast<std::uint64_t>(timeline.worst_violation_ns()))));
    }
}

}  // namespace

std::vector<std::string> describe_losses(const Run& run) {
    std::vector<std::string> notes = run.notes;
    Tally tally;
    std::vector<std::uint32_t> missing;
    for (std::uint32_t seat = 0; seat < run.roster.seats.size(); ++seat) {
        if (run.roster.seats[seat].source == none) {
            missing.push_back(seat);
            continue;
        }
        const Outline& outline = run.sources[run.roster.seats[seat].source].outline;
        for (const Process& process : outline.processes) {
            tally.add(run, seat < run.roster.ranks ? seat : none, outline, process);
        }
    }
    if (!missing.empty()) {
        notes.push_back(fmt::format(
            "nothing is known of {}: not traced, ended before MPI_Init, or on a node that cannot "
            "write to this folder",
            named_ranks(missing)));
    }
    tally.describe(notes);
    describe_clocks(run.timeline, notes);
    const auto is_windowed = [](const Source& source) { return source.outline.windowed; };
    if (run.events() == 0 && std::any_of(run.sources.begin(), run.sources.end(), is_windowed)) {
        notes.emplace_back(
            "there are no events, because no call was made in the time that --delay, --duration "
            "and the pauses leave");
    }
    return notes;
}

bool has_all_communication(const Run& run) {
    const auto is_complete = [&](const Roster::Seat& seat) {
        if (seat.source == none) return false;
        const Source& source = run.sources[seat.source];
        const Process& process = source.process();
        return !source.outline.windowed && !source.outline.lanes.empty() &&
               process.fate.finalized && process.window.to == never &&
               process.losses.stop == Stop::none && !process.losses.is_damaged() &&
               !process.losses.no_end && !process.losses.filtered_communication;
    };
    return std::all_of(run.roster.seats.begin(), run.roster.seats.begin() + run.roster.ranks,
                       is_complete);
}

}  // namespace trace_run::output
