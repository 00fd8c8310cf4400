#include "output/merge/gather.hpp"

#include <algorithm>
#include <set>
#include <thread>

#include "archive/archive.hpp"
#include "crew/chore.hpp"
#include "journal/layout.hpp"
#include "output/convert/conversion.hpp"
#include "output/convert/draft.hpp"
#include "output/merge/catch_up.hpp"
#include "output/otf2/vocabulary.hpp"
#include "support/error.hpp"
#include "support/progress.hpp"

namespace trace_run::output {
namespace {

using namespace std::chrono_literals;
namespace layout = journal::layout;

// Open MPI kills the ranks of a failed job within two seconds.
constexpr auto grace_for_ending = 2500ms;
constexpr auto patience_with_writer = 20s;

std::uint32_t beats_of(const JournalFiles& files) {
    const std::optional<journal::LiveHeader> header = journal::LiveFile(files.live()).header();
    return header ? header->writer_beats : 0;
}

// A process that serves on after the run, as a daemon does, is not waited for.
bool may_be_ending(const JournalFiles& files) {
    return files.is_out_of_reach() || (files.is_running() && files.has_writer());
}

void wait_for_writers(std::vector<JournalFiles> journals) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    Clock::time_point last_beat = start;
    std::uint64_t last_beats = 0;
    support::Progress progress("waiting for the writers", journals.size(), "processes");
    const std::size_t total = journals.size();
    for (auto pause = 1ms; !journals.empty(); pause = std::min(2 * pause, 20ms)) {
        const Clock::duration waited = Clock::now() - start;
        std::uint64_t beats = 0;
        std::erase_if(journals, [&](const JournalFiles& files) {
            if (waited < grace_for_ending && may_be_ending(files)) return false;
            if (files.is_running()) return waited >= grace_for_ending / 10;
            if (!files.has_writer()) return true;
            beats += beats_of(files);
            return Clock::now() - last_beat > patience_with_writer;
        });
        if (std::exchange(last_beats, beats) != beats) last_beat = Clock::now();
        progress.set(total - journals.size());
        if (!journals.empty()) std::this_thread::sleep_for(pause);
    }
}

bool has_all_event_files(const fs::path& part, const Outline& outline) {
    std::uint32_t index = 0;
    std::error_code missing;
    return std::all_of(outline.lanes.begin(), outline.lanes.end(), [&](const LaneSummary& lane) {
        return fs::file_size(archive::event_file(part, lane_location(index++)), missing) ==
               lane.bytes;
    });
}

// Empty if it is damaged.
std::optional<Outline> load_part(const fs::path& part) {
    try {
        Outline outline = load_outline(part);
        check_summary(part);
        if (!has_all_event_files(part, outline)) {
            outline.lanes.clear();
            for (Process& process : outline.processes) process.losses.no_events = true;
        }
        return outline;
    } catch (const support::Error&) {
        return std::nullopt;
    }
}

const crew::Chore loading("load", load_part, crew::file_threads);

// Returns the parts that are damaged.
std::vector<fs::path> load_parts(const fs::path& folder, Gathered& gathered) {
    const std::vector<fs::path> parts = parts_in(folder);
    std::vector<std::optional<Outline>> outlines = loading.share(parts);
    std::vector<fs::path> damaged;
    for (std::size_t index = 0; index < parts.size(); ++index) {
        std::optional<Outline>& outline = outlines[index];
        // Another node may merely be unable to see it.
        if (crew::members() > 1 && (!outline || outline->processes.front().losses.no_events))
            outline = load_part(parts[index]);
        if (outline) {
            gathered.sources.push_back({std::move(*outline), parts[index]});
        } else {
            damaged.push_back(parts[index]);
        }
    }
    return damaged;
}

std::set<std::string> journals_in(const std::vector<Source>& sources) {
    std::set<std::string> names;
    for (const Source& source : sources) {
        for (const Process& process : source.outline.processes) names.insert(process.journal);
    }
    return names;
}

void set_aside(const fs::path& result, const fs::path& part) {
    const fs::path place = result / layout::damaged / part.filename();
    fs::create_directories(place.parent_path());
    fs::remove_all(place);
    fs::rename(part, place);
}

// What is in damaged/ and in no part is a process of which nothing is known.
void note_unreadable(const fs::path& result, Gathered& gathered) {
    const std::set<std::string> known = journals_in(gathered.sources);
    std::set<std::string> unknown;
    std::error_code missing;
    for (const fs::directory_entry& entry :
         fs::directory_iterator(result / layout::damaged, missing)) {
        const std::string name =
            entry.is_directory() ? entry.path().filename() : entry.path().stem();
        if (!known.contains(name)) unknown.insert(name);
    }
    for (const std::string& name : unknown) {
        gathered.notes.push_back(fmt::format(
            "all that {} recorded is lost, because its files are damaged; they are kept in {}/",
            name, layout::damaged));
    }
}

}  // namespace

std::vector<fs::path> parts_in(const fs::path& folder) {
    std::vector<fs::path> parts;
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
        if (entry.is_directory() && !Draft::is_draft(entry)) parts.push_back(entry);
    }
    std::sort(parts.begin(), parts.end());
    return parts;
}

Gathered gather(const fs::path& result) {
    wait_for_writers(JournalFiles::in(result));
    // Journals first: a writer that finishes now has made its part before it removes its journal.
    std::vector<JournalFiles> journals = JournalFiles::in(result);
    Gathered converted;
    const std::vector<fs::path> damaged = load_parts(result / layout::ranks, converted);
    for (const fs::path& part : damaged) set_aside(result, part);

    const std::set<std::string> done = journals_in(converted.sources);
    std::erase_if(journals, [&](const JournalFiles& files) {
        if (done.contains(files.name())) {
            files.remove();
        } else if (files.is_identified()) {
            return false;
        } else if (!files.process_lives() && fs::exists(files.log())) {
            files.is_blank() ? files.remove() : files.move_to(result / layout::damaged);
        }
        return true;
    });

    Gathered gathered;
    if (journals.empty()) {
        gathered = std::move(converted);
    } else {
        catch_up(result, journals, std::move(converted.sources));
        load_parts(result / layout::ranks, gathered);
        Gathered provisional;
        load_parts(provisional_parts(result), provisional);
        const std::set<std::string> finished = journals_in(gathered.sources);
        for (Source& source : provisional.sources) {
            if (!finished.contains(source.process().journal))
                gathered.sources.push_back(std::move(source));
        }
    }
    note_unreadable(result, gathered);
    return gathered;
}

Gathered look_at(const fs::path& result) {
    Gathered gathered;
    std::vector<Source> surveyed;
    for (const JournalFiles& files : JournalFiles::in(result)) {
        if (!files.is_identified()) continue;
        const bool is_running = files.is_running() || files.seems_to_run_elsewhere();
        Summary summary = survey(files, is_running);
        surveyed.push_back({std::move(summary.outline), {}, std::move(summary.contents)});
    }
    load_parts(result / layout::ranks, gathered);
    const std::set<std::string> done = journals_in(gathered.sources);
    for (Source& source : surveyed) {
        if (!done.contains(source.process().journal)) gathered.sources.push_back(std::move(source));
    }
    return gathered;
}

}  // namespace trace_run::output
