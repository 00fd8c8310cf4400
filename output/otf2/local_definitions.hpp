// What a location's own definition file holds: the tables that lead from the references in its
// events to the archive's, and the corrections of its clock.
#pragma once

#include <vector>

#include "archive/archive.hpp"
#include "journal/format.hpp"

namespace trace_run::output {

// Readers add to a location's times what they interpolate between these.
struct ClockOffset {
    journal::Ticks time;
    std::int64_t offset;
};

struct MappingTable {
    OTF2_MappingType type{};
    std::vector<std::uint32_t> references;
};

struct LocalDefinitions {
    OTF2_LocationRef location = 0;
    std::vector<MappingTable> tables;
    std::vector<ClockOffset> offsets;
};

void write_local_definitions(archive::Archive& to, const LocalDefinitions& definitions);

}  // namespace trace_run::output
