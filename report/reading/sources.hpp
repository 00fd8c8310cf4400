// Many locations open at once, within the limits on descriptors and memory. The OTF2 library needs
// a descriptor and megabytes for each, so only the largest are read in place. The others are
// copied to a spool first, one after another.
#pragma once

#include <unordered_set>

#include "report/reading/decoder.hpp"
#include "report/reading/event_files.hpp"
#include "report/reading/spool.hpp"

namespace trace_run::report {

std::uint64_t declared_events(const Definitions& definitions, std::span<const Index> locations);

class Sources {
public:
    // It gets its part of what the process may use, if there are several.
    Sources(const Archive& archive, std::size_t sharers);

    // How many there may be, with the descriptors that this process has.
    static std::size_t most_at_once();

    // Says which locations will be open together, if more than one.
    void expect(std::span<const Index> locations);
    // Null for a location without events. A copy fails at the very event at which its file would.
    std::unique_ptr<EventSource> open(Index location);

private:
    std::unique_ptr<EventSource> copy(EventSource& source);

    EventFiles files_;
    std::size_t sharers_;
    Spool spool_;
    std::unordered_set<Index> to_copy_;
    std::size_t events_in_block_ = 0;
};

}  // namespace trace_run::report
