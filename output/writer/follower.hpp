// Converts a journal while it grows, with the processor time that nothing else wants.
#pragma once

#include <atomic>
#include <thread>

#include "output/convert/conversion.hpp"
#include "output/convert/draft.hpp"

namespace trace_run::output {

class Follower {
public:
    Follower(const JournalFiles& files, journal::LiveHeader& header, Foresight foresight);
    ~Follower();
    Follower(const Follower&) = delete;
    Follower& operator=(const Follower&) = delete;

    // For an ended log: converts the rest at normal priority. False if that is left to the merge.
    bool finish();

private:
    bool step();
    void follow();
    void stop_following();

    const JournalFiles& files_;
    journal::LiveHeader& header_;
    Draft draft_;
    Part part_;
    Conversion conversion_;
    int stop_event_;
    std::atomic<bool> must_stop_ = false;
    bool has_failed_ = false;
    // A thread cannot leave idle priority again, so the main thread takes over from this one.
    std::thread idler_;
};

}  // namespace trace_run::output
