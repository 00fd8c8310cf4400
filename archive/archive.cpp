#include "archive/archive.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdarg>
#include <cstdio>
#include <utility>

#include "journal/layout.hpp"
#include "support/error.hpp"
#include "support/installation.hpp"

// OTF2 mixes this into the id of each archive. The C library's looks up the node's own name, which
// may take a question to a name server, and seconds for each archive if none answers.
extern "C" long gethostid() {
    utsname node{};
    uname(&node);
    return static_cast<std::int32_t>(std::hash<std::string_view>{}(node.nodename));
}

namespace trace_run::archive {
namespace {

// The merge links event files from one archive into another, so this is part of the format.
constexpr std::uint64_t event_chunk_bytes = std::uint64_t{1} << 20;

// The first complaint names the cause; the later ones only pass it up. Some failed writes are told
// in no other way.
thread_local std::string first_complaint;

OTF2_ErrorCode remember(void* /*user*/, const char* /*file*/, std::uint64_t /*line*/,
                        const char* /*function*/, OTF2_ErrorCode code, const char* format,
                        va_list arguments) {
    if (code > OTF2_SUCCESS && first_complaint.empty()) {
        std::array<char, 1024> text{};
        if (format != nullptr) std::vsnprintf(text.data(), text.size(), format, arguments);
        first_complaint = fmt::format("{} ({})", OTF2_Error_GetDescription(code), text.data());
    }
    return code;
}

void check_closed(OTF2_ErrorCode code) {
    if (code != OTF2_SUCCESS || !first_complaint.empty()) throw_otf2_error(code);
}

template <class Object>
Object* checked(Object* object) {
    if (object == nullptr) throw_otf2_error(OTF2_ERROR_PROCESSED_WITH_FAULTS);
    return object;
}

OTF2_FlushType always_flush(void* /*user*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/,
                            void* /*caller*/, bool /*final*/) {
    return OTF2_FLUSH;
}

// Refusing a second chunk makes the library write out the first.
void* one_chunk(void* /*user*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/, void** chunk,
                std::uint64_t size) {
    if (*chunk != nullptr) return nullptr;
    return *chunk = operator new(size, std::nothrow);
}

void free_chunk(void* /*user*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/, void** chunk,
                bool /*final*/) {
    operator delete(std::exchange(*chunk, nullptr));
}

// With no callback after a flush, the library records none of its own.
constexpr OTF2_FlushCallbacks flush_callbacks{always_flush, nullptr};
constexpr OTF2_MemoryCallbacks memory_callbacks{one_chunk, free_chunk};

}  // namespace

void throw_otf2_error(OTF2_ErrorCode code) {
    const std::string cause = std::exchange(first_complaint, {});
    throw support::Error("cannot write the trace: {}",
                         cause.empty() ? OTF2_Error_GetDescription(code) : cause);
}

std::filesystem::path event_file(const std::filesystem::path& folder, OTF2_LocationRef location) {
    return folder / journal::layout::archive / fmt::format("{}.evt", location);
}

std::filesystem::path definition_file(const std::filesystem::path& folder,
                                      OTF2_LocationRef location) {
    return event_file(folder, location).replace_extension("def");
}

Archive::Archive(const std::filesystem::path& folder) {
    static const auto previous = OTF2_Error_RegisterCallback(remember, nullptr);
    static_cast<void>(previous);
    first_complaint.clear();
    archive_.reset(checked(OTF2_Archive_Open(
        folder.c_str(), std::string(journal::layout::archive).c_str(), OTF2_FILEMODE_WRITE,
        event_chunk_bytes, OTF2_UNDEFINED_UINT64, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE)));
    OTF2_Archive* archive = archive_.get();
    check(OTF2_Archive_SetFlushCallbacks(archive, &flush_callbacks, nullptr));
    check(OTF2_Archive_SetMemoryCallbacks(archive, &memory_callbacks, nullptr));
    check(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    check(
        OTF2_Archive_SetCreator(archive, fmt::format("trace-run {}", support::version()).c_str()));
    check(OTF2_Archive_OpenEvtFiles(archive));
}

OTF2_EvtWriter* Archive::open_events(OTF2_LocationRef location) {
    return checked(OTF2_Archive_GetEvtWriter(archive_.get(), location));
}

void Archive::close_events(OTF2_EvtWriter* writer) {
    check_closed(OTF2_Archive_CloseEvtWriter(archive_.get(), writer));
}

void Archive::begin_definitions(std::uint64_t longest_list) {
    // A definition must fit in one chunk, and readers allocate a chunk for each location.
    constexpr std::uint64_t bytes_per_entry = 10;
    const std::uint64_t size = std::bit_ceil(bytes_per_entry * longest_list + 4096);
    check(OTF2_Archive_SetDefChunkSize(
        archive_.get(), std::clamp<std::uint64_t>(size, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX)));
    check(OTF2_Archive_OpenDefFiles(archive_.get()));
}

OTF2_DefWriter* Archive::open_definitions(OTF2_LocationRef location) {
    return checked(OTF2_Archive_GetDefWriter(archive_.get(), location));
}

void Archive::close_definitions(OTF2_DefWriter* writer) {
    check_closed(OTF2_Archive_CloseDefWriter(archive_.get(), writer));
}

OTF2_GlobalDefWriter* Archive::global_definitions() {
    return checked(OTF2_Archive_GetGlobalDefWriter(archive_.get()));
}

void Archive::set_property(const char* name, bool value) {
    check(OTF2_Archive_SetBoolProperty(archive_.get(), name, value, true));
}

void Archive::close() {
    check(OTF2_Archive_CloseEvtFiles(archive_.get()));
    check(OTF2_Archive_CloseDefFiles(archive_.get()));
    check_closed(OTF2_Archive_Close(archive_.release()));
}

// After a failed write, OTF2 3.0 frees a file's buffer twice on closing it. So that is left undone.
void Archive::Abandon::operator()(OTF2_Archive* /*archive*/) const {}

}  // namespace trace_run::archive
