// An OTF2 archive that is being written, with one chunk of memory for each open file.
#pragma once

#include <otf2/otf2.h>

#include <filesystem>
#include <memory>

namespace trace_run::archive {

[[noreturn]] void throw_otf2_error(OTF2_ErrorCode code);

// Throws support::Error, with what the library had to say.
inline void check(OTF2_ErrorCode code) {
    if (code != OTF2_SUCCESS) [[unlikely]] {
        throw_otf2_error(code);
    }
}

std::filesystem::path event_file(const std::filesystem::path& folder, OTF2_LocationRef location);
std::filesystem::path definition_file(const std::filesystem::path& folder,
                                      OTF2_LocationRef location);

class Archive {
public:
    // `folder` must not hold an archive yet.
    explicit Archive(const std::filesystem::path& folder);

    OTF2_EvtWriter* open_events(OTF2_LocationRef location);
    void close_events(OTF2_EvtWriter* writer);

    // Call once, before any definition: the most entries that one of them will list.
    void begin_definitions(std::uint64_t longest_list);
    OTF2_DefWriter* open_definitions(OTF2_LocationRef location);
    void close_definitions(OTF2_DefWriter* writer);
    OTF2_GlobalDefWriter* global_definitions();

    void set_property(const char* name, bool value);

    // Writes the anchor file. An archive that is dropped without this is left unreadable.
    void close();

private:
    struct Abandon {
        void operator()(OTF2_Archive* archive) const;
    };

    std::unique_ptr<OTF2_Archive, Abandon> archive_;
};

}  // namespace trace_run::archive
