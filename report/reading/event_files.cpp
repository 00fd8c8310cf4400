#include "report/reading/event_files.hpp"

#include <otf2/OTF2_Reader.h>

#include <algorithm>

namespace trace_run::report {
namespace {

// An OTF2 reader searches a list of all the locations that it has met, and keeps their mappings.
constexpr std::size_t most_locations_of_a_reader = 128;

}  // namespace

EventFiles::Open EventFiles::open(Index location) {
    const Location& place = archive_.definitions.locations[location];
    const std::string file = archive_.event_file(location);
    if (place.declared_events == 0 && !may_exist(file)) return nullptr;
    check_complete(file);
    if (!reader_ || known_.size() == most_locations_of_a_reader ||
        std::find(known_.begin(), known_.end(), location) != known_.end()) {
        reader_ = archive_.open_reader();
        known_.clear();
    }
    known_.push_back(location);
    OTF2_Reader_SelectLocation(reader_.get(), place.id);
    read_mappings(location);

    const Reading reading(file);
    OTF2_EvtReader* events = OTF2_Reader_GetEvtReader(reader_.get(), place.id);
    reading.check(events != nullptr);
    return {events, [reader = reader_](OTF2_EvtReader* done) {
                OTF2_Reader_CloseEvtReader(reader.get(), done);
            }};
}

// Without them, a location's events would name the wrong things.
void EventFiles::read_mappings(Index location) {
    const Location& place = archive_.definitions.locations[location];
    const std::string file = archive_.definition_file(location);
    if (!archive_.has_local_definitions || (place.declared_events == 0 && !may_exist(file))) return;
    check_complete(file);
    const Reading reading(file);
    OTF2_DefReader* local = OTF2_Reader_GetDefReader(reader_.get(), place.id);
    std::uint64_t count = 0;
    reading.check(local != nullptr && OTF2_Reader_ReadAllLocalDefinitions(reader_.get(), local,
                                                                          &count) == OTF2_SUCCESS);
    OTF2_Reader_CloseDefReader(reader_.get(), local);
}

}  // namespace trace_run::report
