// Reads some of a trace's processes, runs the scanners on them, and makes a stream of frames. One
// thread at a time works on it, and it shares nothing that changes.
#pragma once

#include <atomic>

#include "report/reading/frames.hpp"
#include "report/reading/plan.hpp"
#include "report/reading/replay.hpp"
#include "report/reading/scan.hpp"
#include "report/reading/sources.hpp"
#include "support/progress.hpp"

namespace trace_run::report {

class Shard {
public:
    // What the shards of one process have in common.
    struct Setting {
        const TraceView& trace;
        const Plan& plan;
        support::Progress& progress;
        const std::atomic<bool>& is_cancelled;
        std::size_t shards = 1;
    };

    Shard(const Setting& setting, std::vector<Index> locations);

    // Fills the empty parcel. False if that is the last. A failure becomes a frame.
    bool fill(Parcel& parcel);

private:
    struct Cursor {
        Replay::State state;
        std::unique_ptr<EventSource> source;
        const Event* next = nullptr;
        const Event* end = nullptr;
        bool may_lead = false;
    };
    // The cursors that take turns together: in Order::nearly_time, those of a process.
    struct Team {
        std::vector<Turn> cursors;
        Parcel ahead;  // the frames of turns that it has played early
        std::size_t posted = 0;
    };

    void start();
    void open(Index cursor);
    void join_teams();
    void take_turn();
    void play_ahead(Team& team);
    std::size_t play(Team& team);
    std::size_t advance(Cursor& cursor, Time until, std::size_t most_events);
    bool refill(Cursor& cursor);
    void end_lane(Cursor& cursor);
    void post_outboxes();
    void post_failure(const std::exception& error);

    // Where frames go, and their key.
    struct Post {
        Parcel* parcel = nullptr;
        Turn key;

        void operator()(std::uint32_t topic, Index owner,
                        std::span<const std::byte> contents) const {
            append_frame(*parcel, {key.time, key.order, owner, topic}, contents);
        }
    };

    const Setting& setting_;
    std::vector<Index> locations_;
    TraceView view_;
    Sources sources_;
    std::vector<std::unique_ptr<Scanner>> scanners_;
    Replay replay_;
    Lead lead_;
    std::vector<Cursor> cursors_;
    std::vector<Team> teams_;
    std::vector<Turn> turns_;  // of the teams
    Post post_;
    Post post_now_;  // the same, unless a team is playing ahead
    std::size_t events_ahead_ = 0;
    std::unordered_map<Index, std::size_t> lanes_left_;  // of each process
    std::size_t opened_ = 0;
    std::size_t paths_posted_ = 1;
    bool has_started_ = false;
};

}  // namespace trace_run::report
