// What the threads of one process share while its journal is converted.
#pragma once

#include <unordered_set>

#include "output/convert/constructs.hpp"
#include "output/convert/dictionary.hpp"
#include "output/convert/stamps.hpp"
#include "output/gpu/translation.hpp"

namespace trace_run::output {

// The communication to leave out, because a partner's half of it is not in the trace.
struct Trims {
    struct Messages {
        Stretches kept;          // counted among those that the journal has
        std::uint64_t seen = 0;  // so far
    };

    std::unordered_map<Channel, Messages, Channel::Hash> messages;  // all of the others are kept
    std::vector<Stretches> kept_collectives;                        // of each communicator
    std::vector<Stretches> kept_window_collectives;
    bool cuts_short = false;  // for the sake of a partner that never paused
};

// What must be known before the first event, and is learnt from a survey of the journal.
struct Foresight {
    std::vector<std::string> command;  // the program's path, and its arguments
    std::uint32_t job_size = 1;
    double ns_per_tick = 1;
    Window window;
    bool is_damaged = false;
    bool links_threads = true;  // false if the creation of a thread may be missing
    Census census;
    Trims trims;
};

struct Context {
    Part& part;
    Dictionary& dictionary;
    Foresight foresight;
    StampSampler stamps{foresight.job_size};
    // After a gap, later messages and collectives would be paired with the wrong ones.
    bool has_lost_communication = false;
    std::unordered_set<std::uint64_t> trimmed_requests;
    std::unordered_set<std::uint64_t> started_requests;  // kept only for a damaged journal
    std::unordered_set<std::uint32_t> created_streams;
    std::vector<std::uint32_t> begun_streams;  // that claim to have been created
    Teams teams;
    Lane* main_lane = nullptr;
    GpuTranslation gpu{*this};
};

}  // namespace trace_run::output
