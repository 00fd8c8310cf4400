#include "output/merge/result_folder.hpp"

#include <sys/file.h>

#include <vector>

#include "crew/chore.hpp"
#include "journal/layout.hpp"
#include "journal/live_file.hpp"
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
    if (!has(layout::journal) && !has(layout::ranks) && !has(layout::profile)) {
        throw support::Error(
            "{} holds no recording (it has no {}/ and no {}/); name the folder that trace-run "
            "wrote",
            path_.native(), layout::journal, layout::ranks);
    }
}

bool ResultFolder::has(std::string_view name) const { return fs::exists(path_ / name); }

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
        if (entry.extension() == layout::log_suffix) return false;
        if (entry.extension() == layout::live_suffix && journal::LiveFile(entry).process_holds_it())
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

void ResultFolder::clean_up() const {
    const fs::path merging = path_ / layout::merging;
    if (has(layout::ranks) && remove_journal_folder()) {
        // In one step, because a merge of half the parts would replace the result by a smaller one.
        fs::rename(path_ / layout::ranks, merging / layout::ranks);
    }
    removing.share(entries_of(merging / layout::ranks));
    std::error_code ignored;
    fs::remove_all(merging, ignored);
    remove_claim();
}

}  // namespace trace_run::output
