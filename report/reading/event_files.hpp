// Opens the event files of an archive, with their mappings and clock offsets. Each thread that
// reads has one of its own.
#pragma once

#include "report/reading/archive.hpp"

struct OTF2_EvtReader_struct;

namespace trace_run::report {

class EventFiles {
public:
    // It closes the file, and may outlive this object.
    using Open = std::shared_ptr<OTF2_EvtReader_struct>;

    explicit EventFiles(const Archive& archive) : archive_(archive) {}

    // Null if the location has no events. Throws Error if a file is missing or damaged.
    Open open(Index location);

    [[nodiscard]] const Archive& archive() const { return archive_; }

private:
    void read_mappings(Index location);

    const Archive& archive_;
    Archive::Handle reader_;
    std::vector<Index> known_;  // to that reader
};

}  // namespace trace_run::report
