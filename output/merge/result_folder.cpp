#include "output/merge/result_folder.hpp"

#include <sys/file.h>

#include <algorithm>
#include <set>
#include <vector>

#include "crew/chore.hpp"
#include "journal/layout.hpp"
#include "journal/live_file.hpp"
#include "output/merge/gather.hpp"
#include "support/error.hpp"
#include "support/say.hpp"

namespace trace_run::output {
namespace {

namespace fs = std::filesystem;
namespace layout = journal::layout;

constexpr std::string_view new_result = "result";

std::vector<fs::path> entries_of(const fs::path& folder) {
    std::error_code missing;
    return {fs::directory_iterator(folder, missing), fs::directory_iterator()};
}

// So do a journal's files, a run's marker and a part's summary.
bool starts_as_ours(const fs::path& file) {
    constexpr std::string_view signature = "trace-run ";
    std::array<char, signature.size()> start{};
    std::error_code unknown;
    return fs::is_regular_file(file, unknown) && sys::read_file(file.c_str(), start) == signature;
}

bool remove_part(const fs::path& part) {
    std::error_code ignored;
    fs::remove_all(part, ignored);
    return true;
}

const crew::Chore removing("remove", remove_part, crew::file_threads);

}  // namespace

ResultFolder::ResultFolder(fs::path path)
    : path_(std::move(path)), lock_(path_.c_str(), O_RDONLY | O_DIRECTORY) {
    if (!lock_) {
        throw support::Error("cannot open {}: {}; name the folder that trace-run wrote",
                             path_.native(),
                             support::errno_text(static_cast<int>(-lock_.descriptor())));
    }
    if (!holds_recording()) {
        throw support::Error(
            "{} holds no recording (no files of trace-run's in {}/ or {}/); name the folder that "
            "trace-run wrote",
            path_.native(), layout::journal, layout::ranks);
    }
}

bool ResultFolder::has(std::string_view name) const { return fs::exists(path_ / name); }

// The merge empties folders whose names anybody's may have, so those names prove nothing.
bool ResultFolder::holds_recording() const {
    const auto holds = [&](std::string_view folder, const auto& is_ours) {
        return std::ranges::any_of(entries_of(path_ / folder), is_ours);
    };
    return is_merged() || holds(layout::journal, starts_as_ours) ||
           holds(layout::ranks,
                 [](const fs::path& part) { return starts_as_ours(summary_in(part)); }) ||
           has(layout::merging);
}

bool ResultFolder::is_merged() const { return has(layout::profile) && !has(layout::ranks); }

// Some parallel file systems have no locks; then it is for the user not to merge twice at once.
void ResultFolder::lock() const {
    const int descriptor = static_cast<int>(lock_.descriptor());
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    support::say("waiting for another merge of {}", path_.native());
    flock(descriptor, LOCK_EX);
}

fs::path ResultFolder::begin() const {
    fs::remove_all(path_ / layout::merging);
    fs::create_directories(path_ / layout::merging / new_result);
    fs::create_directory(path_ / layout::ranks);
    return path_ / layout::merging / new_result;
}

void ResultFolder::publish() const {
    // The profile vouches for the rest, so it is the first to go and the last to come.
    for (const std::string_view name :
         {layout::profile, layout::cube, layout::anchor, layout::definitions, layout::archive}) {
        fs::remove_all(path_ / name);
    }
    for (const std::string_view name :
         {layout::archive, layout::definitions, layout::anchor, layout::cube, layout::profile}) {
        const fs::path made = path_ / layout::merging / new_result / name;
        if (fs::exists(made)) fs::rename(made, path_ / name);
    }
}

bool ResultFolder::remove_journal_folder() const {
    const fs::path folder = path_ / layout::journal;
    const std::vector<fs::path> entries = entries_of(folder);
    for (const fs::path& entry : entries) {
        // A process holds its live file, and trace-run its marker while the command runs.
        if (entry.extension() == layout::log_suffix || journal::LiveFile(entry).process_holds_it())
            return false;
    }
    std::error_code error;
    for (const fs::path& entry : entries) fs::remove(entry, error);
    fs::remove(folder, error);
    return !error;
}

void ResultFolder::remove_claim() const {
    constexpr std::size_t key_length = 8;
    std::error_code ignored;
    const fs::path folder = fs::canonical(path_, ignored);
    const std::string name = folder.filename();
    if (name.size() < key_length) return;
    const fs::path link = folder.parent_path() / fmt::format("{}{}", layout::claim_prefix,
                                                             name.substr(name.size() - key_length));
    if (fs::read_symlink(link, ignored) == name) fs::remove(link, ignored);
}

bool ResultFolder::has_parts_beyond(std::span<const Source> merged) const {
    std::set<fs::path> known;
    for (const Source& source : merged) known.insert(source.part);
    return !std::ranges::includes(known, parts_in(path_ / layout::ranks));
}

void ResultFolder::clean_up(std::span<const Source> merged) const {
    const fs::path merging = path_ / layout::merging;
    // Journals first: a writer has made its part before it removes its journal.
    if (has(layout::ranks) && remove_journal_folder() && !has_parts_beyond(merged)) {
        // In one step, because a merge of half the parts would replace the result by a smaller one.
        fs::rename(path_ / layout::ranks, merging / layout::ranks);
    }
    removing.share(entries_of(merging / layout::ranks));
    std::error_code ignored;
    fs::remove_all(merging, ignored);
    remove_claim();
}

}  // namespace trace_run::output
