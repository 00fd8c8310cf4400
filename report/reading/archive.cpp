#include "report/reading/archive.hpp"

#include <otf2/OTF2_Reader.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <utility>

#include "journal/text.hpp"
#include "support/error.hpp"

namespace trace_run::report {
namespace {

using support::Error;

constexpr std::string_view remedy = "copy it again, or record the trace anew";
constexpr std::uint64_t dense_ids = 1U << 20;

thread_local const char* volatile file_in_hand = nullptr;
thread_local std::string library_complaint;
thread_local std::exception_ptr kept_exception;

// The first complaint is the cause; each of its callers adds another.
OTF2_ErrorCode keep_complaint(void*, const char*, std::uint64_t, const char*, OTF2_ErrorCode code,
                              const char* format, va_list arguments) {
    if (code > OTF2_SUCCESS && library_complaint.empty()) {
        std::array<char, 200> text{};
        std::vsnprintf(text.data(), text.size(), format, arguments);
        library_complaint = fmt::format("{}: {}", OTF2_Error_GetDescription(code), text.data());
    }
    return code;
}

void on_crash(int signal) {
    const char* file = file_in_hand;
    if (file == nullptr) {
        std::signal(signal, SIG_DFL);
        std::raise(signal);
        return;
    }
    // Another thread may meet a damaged file at the same time.
    static std::atomic_flag is_told;
    while (is_told.test_and_set()) pause();
    for (const std::string_view part : std::array<std::string_view, 5>{
             "trace-report: ", file, " is damaged: the OTF2 library cannot decode it; ", remedy,
             "\n"}) {
        if (write(STDERR_FILENO, part.data(), part.size()) < 0) break;
    }
    _exit(1);
}

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File open_part(const std::string& path) {
    File file(std::fopen(path.c_str(), "rb"), std::fclose);
    if (file) return file;
    throw Error("cannot read {}: {}; a trace is its .otf2 file, its .def file and its folder", path,
                support::errno_text());
}

// The library allocates for as many properties as the anchor claims, which can take minutes. Their
// number follows a head of fixed size and three strings.
void check_property_count(const std::string& anchor) {
    constexpr std::size_t head_bytes = 46;
    constexpr std::size_t version_at = 7;
    constexpr char little_endian = 0x42;
    std::string bytes(OTF2_CHUNK_SIZE_MIN, '\0');
    bytes.resize(std::fread(bytes.data(), 1, bytes.size(), open_part(anchor).get()));
    if (bytes.size() < head_bytes || bytes[version_at] < 2) return;
    std::string_view rest = std::string_view(bytes).substr(head_bytes);
    for (int strings = 0; strings < 3; ++strings) journal::take_until(rest, '\0');
    std::string field(journal::take_front(rest, sizeof(std::uint32_t)));
    if (bytes[1] == little_endian) std::reverse(field.begin(), field.end());
    std::uint64_t count = 0;
    for (const char byte : field) count = count << 8 | static_cast<std::uint8_t>(byte);
    if (count > rest.size()) refuse_damaged(anchor, fmt::format("it claims {} properties", count));
}

bool holds_records(const std::string& file) {
    constexpr std::uintmax_t header_and_end_bytes = 20;
    std::error_code error;
    return std::filesystem::file_size(file, error) > header_and_end_bytes && !error;
}

Archive::Handle open_anchor(const std::string& anchor, const Reading& reading) {
    OTF2_Reader* reader = OTF2_Reader_Open(anchor.c_str());
    reading.check(reader != nullptr);
    return {reader, OTF2_Reader_Close};
}

}  // namespace

void IdMap::set(std::uint64_t id, Index index) {
    if (id >= dense_ids) {
        sparse_[id] = index;
        return;
    }
    if (id >= dense_.size()) dense_.resize(id + 1, none);
    dense_[id] = index;
}

[[gnu::noinline]] Index IdMap::sparse(std::uint64_t id) const {
    const auto found = sparse_.find(id);
    return found == sparse_.end() ? none : found->second;
}

Clock::Clock(std::uint64_t ticks_per_second, std::uint64_t origin) : origin_(origin) {
    const auto scaled = [ticks_per_second](int shift) {
        return ((__int128{1'000'000'000} << shift) + ticks_per_second / 2) / ticks_per_second;
    };
    while (scaled(shift_ + 1) < __int128{1} << 62) ++shift_;
    factor_ = static_cast<std::int64_t>(scaled(shift_));
}

Reading::Reading(const std::string& file) : file_(file) {
    library_complaint.clear();
    file_in_hand = file.c_str();
}

Reading::~Reading() { file_in_hand = nullptr; }

void Reading::keep_exception() { kept_exception = std::current_exception(); }

void Reading::check(bool succeeded, std::string_view place) const {
    std::string cause = library_complaint.empty() ? "OTF2 cannot decode it" : library_complaint;
    try {
        if (kept_exception) std::rethrow_exception(std::exchange(kept_exception, nullptr));
        if (succeeded) return;
    } catch (const Error& error) {
        cause = error.what();
    }
    refuse_damaged(file_, place.empty() ? cause : fmt::format("{}: {}", place, cause));
}

void refuse_damaged(const std::string& file, std::string_view cause) {
    throw Error("{} is damaged: {}; {}", file, cause, remedy);
}

// The library would go on decoding whatever its buffer held before.
void check_complete(const std::string& path) {
    const File file = open_part(path);
    const std::string_view mark("\2\1", path.ends_with(".otf2") ? 3 : 2);
    std::string end(mark.size(), '\xff');
    const bool read = std::fseek(file.get(), -std::ssize(end), SEEK_END) == 0 &&
                      std::fread(end.data(), 1, end.size(), file.get()) == end.size();
    if (read && end == mark) return;
    std::fseek(file.get(), 0, SEEK_END);
    throw Error("{} is cut off at byte {}, before its end mark; {}", path, std::ftell(file.get()),
                remedy);
}

bool may_exist(const std::string& path) {
    return access(path.c_str(), F_OK) == 0 || errno != ENOENT;
}

Archive::Archive(std::string anchor_file)
    : anchor(std::move(anchor_file)), stem_(anchor.substr(0, anchor.rfind('.'))) {
    OTF2_Error_RegisterCallback(keep_complaint, nullptr);
    for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE}) std::signal(signal, on_crash);
    read_anchor();
    check_complete(stem_ + ".def");
    read_global_definitions(*this, stem_ + ".def");
    for (Index location = 0; location < definitions.locations.size() && !has_local_definitions;
         ++location) {
        has_local_definitions = may_exist(definition_file(location));
    }
    for (Index location = 0; location < definitions.locations.size(); ++location) {
        Location& place = definitions.locations[location];
        place.has_events = place.declared_events != 0 || holds_records(event_file(location));
    }
}

Archive::Handle Archive::open_reader() const {
    const Reading reading(anchor);
    Handle opened = open_anchor(anchor, reading);
    reading.check(OTF2_Reader_SetSerialCollectiveCallbacks(opened.get()) == OTF2_SUCCESS &&
                  OTF2_Reader_OpenDefFiles(opened.get()) == OTF2_SUCCESS &&
                  OTF2_Reader_OpenEvtFiles(opened.get()) == OTF2_SUCCESS);
    return opened;
}

void Archive::read_anchor() {
    std::array<char, 7> start{};
    if (std::fread(start.data(), 1, start.size(), open_part(anchor).get()) != start.size() ||
        std::memcmp(&start[2], "OTF2", 5) != 0) {
        throw Error("{} is not an OTF2 trace: it does not start as an anchor file does", anchor);
    }
    check_complete(anchor);
    check_property_count(anchor);
    const Reading reading(anchor);
    reader_ = open_anchor(anchor, reading);
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_UNDEFINED;
    OTF2_Reader_GetFileSubstrate(reader(), &substrate);
    if (substrate != OTF2_SUBSTRATE_POSIX) {
        throw Error("{} is not stored as plain files; record it with SCOREP_TRACING_USE_SION=false",
                    anchor);
    }
    std::uint64_t definition_chunk = 0;
    char* name = nullptr;
    reading.check(OTF2_Reader_SetSerialCollectiveCallbacks(reader()) == OTF2_SUCCESS &&
                  OTF2_Reader_GetChunkSize(reader(), &chunk_bytes, &definition_chunk) ==
                      OTF2_SUCCESS &&
                  OTF2_Reader_GetCreator(reader(), &name) == OTF2_SUCCESS);
    creator = name != nullptr ? name : "";
    std::free(name);
    for (const std::uint64_t bytes : {chunk_bytes, definition_chunk}) {
        if (bytes < OTF2_CHUNK_SIZE_MIN || bytes > OTF2_CHUNK_SIZE_MAX) {
            refuse_damaged(anchor, fmt::format("it gives a chunk size of {} bytes", bytes));
        }
    }
}

std::string Archive::event_file(Index location) const {
    return fmt::format("{}/{}.evt", stem_, definitions.locations[location].id);
}

std::string Archive::definition_file(Index location) const {
    return fmt::format("{}/{}.def", stem_, definitions.locations[location].id);
}

}  // namespace trace_run::report
