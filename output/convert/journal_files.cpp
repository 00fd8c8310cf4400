#include "output/convert/journal_files.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <ctime>

#include "journal/codec.hpp"
#include "journal/layout.hpp"
#include "journal/liveness.hpp"

namespace trace_run::output {
namespace {

namespace layout = journal::layout;

template <class Struct>
bool read_struct(const sys::File& file, std::uint64_t offset, Struct& object) {
    return journal::read_at(file, offset, std::as_writable_bytes(std::span(&object, 1))) ==
           sizeof object;
}

std::uint64_t size_of(const fs::path& path) {
    std::error_code error;
    const std::uint64_t size = fs::file_size(path, error);
    return error ? 0 : size;
}

std::uint64_t own_time_namespace() {
    struct stat status {};
    return stat("/proc/self/ns/time", &status) == 0 ? status.st_ino : 0;
}

}  // namespace

JournalFiles::JournalFiles(fs::path log) : log_(std::move(log)), live_(log_) {
    live_.replace_extension(layout::live_suffix);
    journal::Reader reader(log_);
    reader.skip_events();
    reader.follow_to(reader.file_size());
    const std::optional<journal::Block> first = reader.next();
    if (!first || first->kind != journal::BlockKind::records || first->stream != 0) return;
    journal::Decoder(first->payload).next_record<journal::Definition>([&](const auto& record) {
        if constexpr (std::is_same_v<decltype(record), const journal::definition::Identity&>) {
            domain_ = {std::string(record.host), std::string(record.boot_id), record.counter,
                       record.time_namespace};
            pid_ = record.pid;
            birth_ = record.birth;
            // The merge deletes the live file, so a journal may not name just any file.
            const fs::path named = record.live_path;
            if (named.filename() == "trace-run-" + live_.filename().native()) live_ = named;
        }
    });
}

std::vector<JournalFiles> JournalFiles::in(const fs::path& result) {
    std::vector<fs::path> logs;
    std::error_code missing;
    for (const fs::directory_entry& entry :
         fs::directory_iterator(result / layout::journal, missing)) {
        if (entry.path().extension() == layout::log_suffix) logs.push_back(entry);
    }
    std::sort(logs.begin(), logs.end());
    return {logs.begin(), logs.end()};
}

fs::path JournalFiles::snapshot() const {
    return fs::path(log_).replace_extension(layout::snapshot_suffix);
}

bool JournalFiles::is_of_this_boot() const {
    static const std::string boot(journal::boot_id().view());
    return !boot.empty() && domain_.boot_id == boot;
}

bool JournalFiles::is_blank() const {
    const std::optional<journal::LiveHeader> header = journal::LiveFile(live_).header();
    return header && header->log_bytes <= sizeof(journal::FileHeader);
}

bool JournalFiles::process_lives() const {
    // The lock does not last across an exec.
    return journal::LiveFile(live_).process_holds_it() ||
           (is_of_this_boot() && journal::birth_of(pid_) == birth_);
}

bool JournalFiles::is_running() const {
    const std::optional<journal::LiveHeader> header = journal::LiveFile(live_).header();
    return header && header->closed == 0 && process_lives();
}

bool JournalFiles::has_writer() const { return journal::LiveFile(live_).writer_holds_it(); }

bool JournalFiles::log_is_ended() const {
    constexpr std::uint64_t end_bytes =
        sizeof(journal::BlockHeader) + sizeof(journal::ProcessState);
    const std::uint64_t size = size_of(log_);
    journal::BlockHeader header{};
    return size >= end_bytes &&
           read_struct(sys::File(log_.c_str(), O_RDONLY), size - end_bytes, header) &&
           header.magic == journal::BlockHeader::expected_magic &&
           header.kind == journal::BlockKind::end;
}

bool JournalFiles::is_bound_to_this_node() const {
    return live_.parent_path() != log_.parent_path() && size_of(live_) != 0;
}

bool JournalFiles::is_out_of_reach() const {
    return live_.parent_path() != log_.parent_path() && size_of(live_) == 0 && size_of(log_) != 0 &&
           !log_is_ended();
}

bool JournalFiles::seems_to_run_elsewhere() const {
    std::error_code missing;
    const fs::file_time_type saved = fs::last_write_time(snapshot(), missing);
    return !missing && !is_of_this_boot() && is_out_of_reach() &&
           fs::file_time_type::clock::now() - saved < 2 * snapshot_interval;
}

std::optional<journal::ClockPoint> JournalFiles::read_clocks() const {
    if (!is_of_this_boot() || domain_.time_namespace != own_time_namespace()) return std::nullopt;
    // The narrowest of a few tries, since this process may be interrupted between the readings.
    journal::ClockPoint best{};
    Ticks narrowest = never;
    for (int attempt = 0; attempt < 4; ++attempt) {
        timespec time{};
        const Ticks before = arch::read_counter();
        clock_gettime(CLOCK_MONOTONIC, &time);
        const Ticks width = arch::read_counter() - before;
        if (width >= narrowest) continue;
        narrowest = width;
        best.monotonic_ns = static_cast<std::uint64_t>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
        best.ticks = domain_.counter ? before + width / 2 : best.monotonic_ns;
    }
    return best;
}

bool JournalFiles::end_with_live_file(journal::Reader& reader) const {
    const journal::LiveFile live(live_);
    for (int attempts = 16;; --attempts) {
        const std::optional<journal::LiveHeader> header = live.header();
        if (!header || header->closed != 0) return false;
        std::vector<std::byte> tail = live.tail(*header, journal::BlockKind::end);
        // A process that runs may have begun a new chunk under our hands.
        const std::optional<journal::LiveHeader> after = live.header();
        if (after && after->log_bytes != header->log_bytes && attempts > 0) continue;
        reader.end_with(header->log_bytes, std::move(tail));
        return true;
    }
}

journal::Reader JournalFiles::open() const {
    journal::Reader reader(log_);
    if (end_with_live_file(reader)) return reader;
    const sys::File saved(snapshot().c_str(), O_RDONLY);
    std::vector<std::byte> tail(size_of(snapshot()));
    tail.resize(journal::read_at(saved, sizeof(journal::FileHeader), tail));
    reader.end_with(reader.file_size(), std::move(tail));
    return reader;
}

void JournalFiles::remove() const {
    std::error_code ignored;
    for (const fs::path& path : {live_, snapshot(), log_}) fs::remove(path, ignored);
}

void JournalFiles::move_to(const fs::path& folder) const {
    fs::create_directories(folder);
    std::error_code ignored;
    for (const fs::path& path : {live_, snapshot(), log_}) {
        fs::rename(path, folder / path.filename(), ignored);
    }
    remove();
}

}  // namespace trace_run::output
