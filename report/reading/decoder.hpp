// The events of one location, a batch at a time.
#pragma once

#include <memory>
#include <span>

#include "report/reading/event.hpp"

namespace trace_run::report {

class EventFiles;

class EventSource {
public:
    virtual ~EventSource() = default;

    // Valid until the next call; empty at the end. An event's attributes are in its batch.
    virtual std::span<const Event> next() = 0;
};

// Holds the event file open, and two of OTF2's chunks. Null if the location has no file.
std::unique_ptr<EventSource> decode_events(EventFiles& files, Index location);

}  // namespace trace_run::report
