// The program's own OMPT tool. A runtime takes only one tool, so we start that one as our guest,
// and pass on its callbacks.
#pragma once

#include "interpose/openmp/ompt.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::openmp::guest {

// guest_search.cpp

// The tool that the runtime would have started without us, or null.
ompt::Tool* start(unsigned version, const char* runtime);
// Makes the runtimes call `ours` even if the program defines ompt_start_tool, and so comes first.
void get_ahead(ompt::StartTool ours);

// guest_tool.cpp

// What it has asked for, of the events that reach it through us.
inline constinit std::array<preload::Relaxed<ompt::Function>, ompt::event_limit> callbacks{};
inline constinit preload::Relaxed<bool> is_present;

// `ours` has our callback for each event that we take. False if the tool declines.
bool initialize(ompt::Tool& tool, ompt::Lookup lookup, int initial_device,
                const std::array<ompt::Function, ompt::event_limit>& ours);

// The guest has the runtime's words to itself, except those of the regions that we record.
inline ompt::Data* region_data(ompt::Data* data) {
    Team* team = ompt::team_in(data);
    return team != nullptr ? &team->guest_data : data;
}

// An argument for which that word is only looked up if the guest wants the event.
struct Region {
    ompt::Data* data;
};
inline ompt::Data* for_guest(Region region) { return region_data(region.data); }
auto for_guest(auto argument) { return argument; }

template <ompt::Event event, class... Arguments>
[[gnu::always_inline]] inline void tell(Arguments... arguments) {
    if (const ompt::Function callback = callbacks[static_cast<std::size_t>(event)]) [[unlikely]]
        reinterpret_cast<void (*)(decltype(for_guest(arguments))...)>(callback)(
            for_guest(arguments)...);
}

}  // namespace trace_run::openmp::guest

#pragma GCC visibility pop
