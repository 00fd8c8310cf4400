#include "launcher/earlier_result.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>

#include "journal/layout.hpp"
#include "journal/text.hpp"
#include "launcher/run_marker.hpp"
#include "support/error.hpp"
#include "support/progress.hpp"

namespace trace_run::launcher {
namespace {

namespace layout = journal::layout;

// A run on another node counts as active for so long after its last write.
constexpr std::chrono::seconds remote_silence{10};

// A killed run may leave a file empty.
bool has_bytes_at(const fs::path& file, std::uint64_t offset, std::string_view bytes) {
    return type_of(file) == fs::file_type::regular &&
           (read_part(file, bytes.size(), offset) == bytes || fs::is_empty(file));
}

bool is_otf2_file(const fs::path& file) { return has_bytes_at(file, 0, "\x03"); }

bool is_location_file(const fs::path& file) {
    std::uint64_t location = 0;
    return journal::parse_number(file.stem().native(), location) && is_otf2_file(file);
}

bool is_journal_name(std::string_view name) {
    return name.ends_with(layout::log_suffix) || name.ends_with(layout::live_suffix) ||
           name.ends_with(layout::snapshot_suffix);
}

// Somebody's own log is text, which ours never is.
bool is_journal_file(const fs::path& file) {
    const std::string start = read_part(file, 256);
    return is_journal_name(file.native()) && type_of(file) != fs::file_type::directory &&
           (start.empty() || start.find('\0') != std::string::npos);
}

template <class Test>
bool holds_only(const fs::path& folder, Test test) {
    const std::vector<std::string> names = names_in(folder);
    return type_of(folder) == fs::file_type::directory &&
           std::all_of(names.begin(), names.end(),
                       [&](const std::string& name) { return test(folder / name); });
}

bool is_process_archive(const fs::path& folder) {
    return type_of(folder) == fs::file_type::directory &&
           (fs::is_empty(folder) || has_bytes_at(folder / "summary", 0, "trace-run s") ||
            holds_only(folder / layout::archive, is_location_file));
}

bool is_set_aside(const fs::path& entry) {
    return is_journal_file(entry) || is_process_archive(entry);
}

bool is_part_of_result(const fs::path& folder, std::string_view name) {
    const fs::path entry = folder / name;
    if (name == layout::anchor || name == layout::definitions) return is_otf2_file(entry);
    if (name == layout::archive) return holds_only(entry, is_location_file);
    if (name == layout::cube) {
        return has_bytes_at(entry, layout::cube_owner_offset, layout::cube_owner);
    }
    if (name == layout::profile) {
        constexpr std::uint64_t application_id_offset = 68;
        return has_bytes_at(entry, application_id_offset, "trsn");
    }
    if (type_of(entry) != fs::file_type::directory) return false;
    // When a run claims a folder, it has none of these; so what is in them now is that run's.
    if (name == layout::merging || !markers_in(folder).empty()) return true;
    if (name == layout::damaged) return holds_only(entry, is_set_aside);
    return holds_only(entry, name == layout::ranks ? is_process_archive : is_journal_file);
}

// A traced process holds no descriptor, but keeps its live file mapped.
std::optional<std::string> process_mapping(const fs::path& journals) {
    const std::string wanted = (fs::weakly_canonical(journals) / "").native();
    for (const std::string& pid : names_in("/proc")) {
        if (std::uint64_t number = 0; !journal::parse_number(pid, number)) continue;
        std::ifstream maps(fmt::format("/proc/{}/maps", pid));
        for (std::string line; std::getline(maps, line);) {
            if (line.ends_with(layout::live_suffix) && line.find(' ' + wanted) != line.npos) {
                return pid;
            }
        }
    }
    return std::nullopt;
}

bool written_lately(const fs::path& file) {
    std::error_code error;
    const fs::file_time_type time = fs::last_write_time(file, error);
    return !error && time + remote_silence > fs::file_time_type::clock::now();
}

}  // namespace

std::optional<std::string> active_writer(const fs::path& folder) {
    const fs::path journals = folder / layout::journal;
    std::vector<std::string> names = names_in(journals);
    std::erase_if(names, [](const std::string& name) { return !is_journal_name(name); });
    for (const RunMarker& marker : markers_in(folder)) {
        if (marker.is_running_here()) return fmt::format("process {}", marker.pid);
        if (!marker.is_from_this_host() &&
            std::any_of(names.begin(), names.end(),
                        [&](const std::string& name) { return written_lately(journals / name); })) {
            return fmt::format("a run started on {}", marker.host);
        }
    }
    if (names.empty()) return std::nullopt;
    const std::optional<std::string> pid = process_mapping(journals);
    return pid ? std::optional(fmt::format("process {}", *pid)) : std::nullopt;
}

void remove_earlier_result(const fs::path& folder) {
    std::vector<fs::path> parts;
    for (const std::string_view name : layout::entries) {
        if (type_of(folder / name) == fs::file_type::not_found) continue;
        if (!is_part_of_result(folder, name)) {
            throw support::Error(
                "{} is not part of a result, or holds other files too, so nothing was removed; "
                "move it away or choose another folder with -o",
                (folder / name).native());
        }
        parts.push_back(folder / name);
    }
    support::Progress progress("removing the earlier result", 0, "entries");
    // Backwards, so that the marker goes last and an interrupted removal can be repeated.
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
        std::error_code error;
        for (const std::string& name : names_in(*part)) {
            if (!name.starts_with(marker_prefix)) fs::remove_all(*part / name, error);
            progress.advance();
        }
        fs::remove_all(*part, error);
        if (error) throw support::Error("cannot remove {}: {}", part->native(), error.message());
    }
}

}  // namespace trace_run::launcher
