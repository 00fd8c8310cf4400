// The parts of `export --otf2`, which copies a trace with Enter and Leave for its calling contexts.
#pragma once

#include <span>

#include "archive/archive.hpp"
#include "report/reading/event_files.hpp"

namespace trace_run::report {

struct PlainCopy {
    Archive& from;
    archive::Archive& to;
    std::vector<bool> is_kept;                // of each location
    std::vector<std::uint64_t> event_counts;  // as written
    bool keeps_all = true;
    EventFiles files{from};
    bool has_mpi_on_other_threads = false;
    // A callback's failure to write, which is no damage in what is being read.
    std::exception_ptr failure;

    [[nodiscard]] bool keeps(OTF2_LocationRef id) const {
        const Index location = from.ids.locations[id];
        return location == none || is_kept[location];
    }

    // Runs `work` for a callback of the library, through which no exception may pass.
    template <class Work>
    OTF2_CallbackCode guard(const Work& work) noexcept {
        try {
            work();
            return OTF2_CALLBACK_SUCCESS;
        } catch (...) {
            failure = std::current_exception();
            return OTF2_CALLBACK_INTERRUPT;
        }
    }
};

void copy_events(PlainCopy& copy, Index location);
// After all events.
void copy_definitions(PlainCopy& copy, const std::string& file);

}  // namespace trace_run::report
