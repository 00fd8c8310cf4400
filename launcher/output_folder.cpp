#include "launcher/output_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <fstream>
#include <thread>

#include "journal/layout.hpp"
#include "launcher/earlier_result.hpp"
#include "launcher/run_marker.hpp"
#include "support/error.hpp"

namespace trace_run::launcher {
namespace {

namespace layout = journal::layout;
using namespace std::chrono_literals;
using support::Error;

constexpr std::string_view lock_prefix = ".claiming-";
constexpr auto longest_claim = 300s;
constexpr auto longest_pause = 250ms;
// Leaves room below PATH_MAX for the names inside a result.
constexpr std::size_t longest_path = 3500;

std::string short_key(std::uint64_t key) {
    return fmt::format("{:08x}", static_cast<std::uint32_t>(key ^ key >> 32));
}

[[noreturn]] void refuse_unwritable(const fs::path& folder, const std::string& cause) {
    throw Error("cannot write to {}: {}; choose another folder with -o", folder.native(), cause);
}

// Opening a folder makes an NFS client forget that a name was missing from it.
void refresh(const fs::path& folder) {
    const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) close(descriptor);
}

void require_empty(const fs::path& folder, const std::vector<std::string>& names) {
    if (names.empty()) return;
    const bool has_result = std::find_first_of(names.begin(), names.end(), layout::entries.begin(),
                                               layout::entries.end()) != names.end();
    throw Error("{} is not empty; choose another folder with -o, or give -f to {}", folder.native(),
                has_result ? "replace the result in it" : "write beside the files in it");
}

class Claim {
public:
    Claim(fs::path folder, std::uint64_t key)
        : folder_(std::move(folder)),
          journals_(folder_ / layout::journal),
          marker_(journals_ / fmt::format("{}{:016x}", marker_prefix, key)),
          lock_(folder_ / fmt::format("{}{:016x}", lock_prefix, key)) {}

    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;

    ~Claim() {
        std::error_code ignored;
        if (locked_) fs::remove_all(lock_, ignored);
    }

    [[nodiscard]] const fs::path& marker() const { return marker_; }

    RunMarker settle(bool force) {
        const auto deadline = std::chrono::steady_clock::now() + longest_claim;
        for (auto pause = 2ms;; pause = std::min(2 * pause, longest_pause)) {
            refresh(folder_);
            refresh(journals_);
            if (const auto marker = RunMarker::read(marker_)) return *marker;
            if (locked_) return prepare(force);
            // Having the lock, look once more: its last holder may just have finished.
            locked_ = mkdir(lock_.c_str(), ACCESSPERMS) == 0;
            if (locked_) continue;
            if (errno != EEXIST) refuse_unwritable(folder_, support::errno_text());
            if (std::chrono::steady_clock::now() > deadline) {
                throw Error("another rank began to prepare {} and never finished; remove {}",
                            folder_.native(), lock_.native());
            }
            std::this_thread::sleep_for(pause);
        }
    }

private:
    RunMarker prepare(bool force) {
        if (const auto writer = active_writer(folder_)) refuse_busy(*writer);
        std::vector<std::string> names = names_in(folder_);
        std::erase_if(names, [](const std::string& name) { return name.starts_with(lock_prefix); });
        if (!force) require_empty(folder_, names);
        if (force && !names.empty()) remove_earlier_result(folder_);

        // Of two runs that start together, only one creates this.
        if (mkdir(journals_.c_str(), ACCESSPERMS) != 0) {
            if (errno == EEXIST) refuse_busy("another run");
            refuse_unwritable(folder_, support::errno_text());
        }
        RunMarker marker = RunMarker::for_this_process();
        const fs::path draft = lock_ / marker_.filename();
        std::ofstream file(draft);
        file << marker.text();
        file.close();
        if (!file || rename(draft.c_str(), marker_.c_str()) != 0) {
            const std::string cause = support::errno_text();
            rmdir(journals_.c_str());
            refuse_unwritable(folder_, cause);
        }
        return marker;
    }

    [[noreturn]] void refuse_busy(const std::string& writer) const {
        throw Error("{} is still writing to {}; wait for it, or choose another folder with -o",
                    writer, folder_.native());
    }

    fs::path folder_;
    fs::path journals_;
    fs::path marker_;
    fs::path lock_;
    bool locked_ = false;
};

}  // namespace

std::string default_folder_name(std::uint64_t key) {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    std::array<char, 32> minute{};
    std::strftime(minute.data(), minute.size(), "%Y%m%d_%H%M", localtime_r(&now, &local));
    return fmt::format("trace-{}_{}", minute.data(), short_key(key));
}

std::string agreed_folder_name(std::uint64_t key) {
    const fs::path link = fmt::format("{}{}", layout::claim_prefix, short_key(key));
    std::string name = default_folder_name(key);
    std::error_code error;
    fs::create_symlink(name, link, error);
    if (error == std::errc::file_exists) {
        refresh(".");
        name = fs::read_symlink(link, error);
    }
    if (error || !name.ends_with(short_key(key)) || name.find('/') != std::string::npos) {
        throw Error("the ranks cannot agree on a folder through {}: {}; name one with -o",
                    link.native(), error ? error.message() : "it leads elsewhere");
    }
    return name;
}

OutputFolder claim_folder(const fs::path& folder, std::uint64_t key, bool force) {
    std::error_code error;
    const std::size_t length = fs::absolute(folder, error).native().size();
    if (length > longest_path) {
        throw Error("the output folder's path has {} characters, and the limit is {}", length,
                    longest_path);
    }
    if (fs::exists(folder, error) && !fs::is_directory(folder, error)) {
        throw Error("{} is not a folder; choose another name with -o", folder.native());
    }
    OutputFolder result{.given = folder};
    for (fs::path each = folder; type_of(each) == fs::file_type::not_found && !each.empty();
         each = each.parent_path()) {
        result.created.push_back(each);
    }
    fs::create_directories(folder, error);
    // Another rank may have been first.
    if (!error || error == std::errc::file_exists) result.absolute = fs::canonical(folder, error);
    if (error) refuse_unwritable(folder, error.message());
    if (eaccess(folder.c_str(), R_OK) != 0) refuse_unwritable(folder, support::errno_text());
    Claim claim(folder, key);
    result.start_ns = claim.settle(force).start_ns;
    result.marker = claim.marker();
    return result;
}

void abandon_folder(const OutputFolder& folder) {
    std::error_code ignored;
    fs::remove_all(folder.absolute / layout::journal, ignored);
    for (const fs::path& each : folder.created) rmdir(each.c_str());
}

}  // namespace trace_run::launcher
