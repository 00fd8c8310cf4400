#include "launcher/run_marker.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <chrono>

#include "journal/format.hpp"
#include "journal/layout.hpp"
#include "journal/liveness.hpp"
#include "journal/system.hpp"
#include "journal/text.hpp"

namespace trace_run::launcher {
namespace {

constexpr std::string_view signature = "trace-run";
constexpr std::size_t longest_text = 1024;

std::string host_name() {
    utsname names{};
    uname(&names);
    return names.nodename;
}

}  // namespace

RunMarker RunMarker::for_this_process() {
    const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
    const auto own_pid = static_cast<std::uint64_t>(getpid());
    return {static_cast<std::uint64_t>(now.count()), own_pid, journal::birth_of(0).value_or(0),
            host_name()};
}

std::optional<RunMarker> RunMarker::read(const fs::path& file) {
    const std::string content = read_part(file, longest_text);
    std::string_view rest = content;
    if (journal::take_until(rest, ' ') != signature) return std::nullopt;
    RunMarker marker;
    for (std::uint64_t* field : {&marker.start_ns, &marker.pid, &marker.process_start}) {
        if (!journal::parse_number(journal::take_until(rest, ' '), *field)) return std::nullopt;
    }
    marker.host = journal::take_until(rest, '\n');
    return marker;
}

std::string RunMarker::text() const {
    return fmt::format("{} {} {} {} {}\n", signature, start_ns, pid, process_start, host);
}

bool RunMarker::is_from_this_host() const { return host == host_name(); }

bool RunMarker::is_running_here() const {
    return is_from_this_host() && pid != 0 &&
           journal::birth_of(static_cast<std::uint32_t>(pid)) == process_start;
}

// A mapping keeps the lock, since trace-run lets go of all its descriptors.
MarkerLock::MarkerLock(const fs::path& marker) {
    const sys::File file(marker.c_str(), O_RDWR);
    journal::take_lock(file.descriptor(), journal::process_lock_byte);
    mapping_ = mmap(nullptr, 1, PROT_NONE, MAP_SHARED, static_cast<int>(file.descriptor()), 0);
    if (mapping_ != MAP_FAILED) madvise(mapping_, 1, MADV_DONTFORK);
}

MarkerLock::~MarkerLock() {
    if (mapping_ != MAP_FAILED) munmap(mapping_, 1);
}

std::vector<RunMarker> markers_in(const fs::path& folder) {
    std::vector<RunMarker> markers;
    const fs::path journals = folder / journal::layout::journal;
    for (const std::string& name : names_in(journals)) {
        if (!name.starts_with(marker_prefix)) continue;
        if (auto marker = RunMarker::read(journals / name)) markers.push_back(std::move(*marker));
    }
    return markers;
}

}  // namespace trace_run::launcher
