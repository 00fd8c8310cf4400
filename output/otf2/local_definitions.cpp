#include "output/otf2/local_definitions.hpp"

namespace trace_run::output {

void write_local_definitions(archive::Archive& to, const LocalDefinitions& definitions) {
    OTF2_DefWriter* writer = to.open_definitions(definitions.location);
    for (const auto& [type, references] : definitions.tables) {
        if (references.empty()) continue;
        const std::unique_ptr<OTF2_IdMap, void (*)(OTF2_IdMap*)> map(
            OTF2_IdMap_CreateFromUint32Array(references.size(), references.data(), false),
            OTF2_IdMap_Free);
        archive::check(OTF2_DefWriter_WriteMappingTable(writer, type, map.get()));
    }
    for (const ClockOffset& point : definitions.offsets)
        archive::check(OTF2_DefWriter_WriteClockOffset(writer, point.time, point.offset, 0));
    to.close_definitions(writer);
}

}  // namespace trace_run::output
