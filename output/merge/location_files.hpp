// Puts the files of each location into the merged archive: its tables, and a link to its events.
// This is most of what a merge asks of the file system, so the crew shares it.
#pragma once

#include "output/otf2/local_definitions.hpp"

namespace trace_run::output {

class LocationFiles {
public:
    // `longest_list` is as the archive was told it.
    LocationFiles(std::filesystem::path folder, std::uint64_t longest_list);

    // Both may be put off until finish().
    void write(LocalDefinitions definitions);
    void link(std::filesystem::path events, OTF2_LocationRef location);
    void finish();

    struct Link {
        std::filesystem::path events;
        OTF2_LocationRef location = 0;
    };
    struct Batch {
        std::filesystem::path folder;
        std::uint64_t longest_list = 0;
        std::vector<LocalDefinitions> definitions;
        std::vector<Link> links;
    };

private:
    std::filesystem::path folder_;
    std::uint64_t longest_list_;
    std::vector<Batch> batches_;
    std::size_t references_held_ = 0;
};

}  // namespace trace_run::output
