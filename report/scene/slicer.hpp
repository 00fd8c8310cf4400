// Turns calls, samples and GPU copies into one stack of slices for each lane.
#pragma once

#include "report/reading/trace.hpp"
#include "report/scene/labels.hpp"

namespace trace_run::report {

class Slicer {
public:
    // The part of a lane's life that lies within the selected times.
    struct Life {
        Time begin = 0;
        Time end = 0;
        bool is_seen = false;
        bool has_calls = false;  // at any time
    };

    Slicer(Trace& trace, SceneListener& listener);

    void end(const Lane& lane);
    void enter(const Lane& lane, const Call& call);
    void leave(const Lane& lane, const Call& call);
    void record(const Lane& lane, const Event& event);

    [[nodiscard]] const Labels& labels() const { return labels_; }
    [[nodiscard]] const Life& life(Index location) const { return tracks_[location].life; }

private:
    enum class Origin : std::uint8_t {
        call,
        sample,
        record,  // a copy, a pause or a flush, which any call ends
    };
    struct Frame : Slice {
        Index region = none;
        Origin origin = Origin::call;
        std::uint32_t first_detail = 0;
    };
    struct Track {
        std::vector<Frame> frames;
        std::vector<Event> details;
        std::size_t announced = 0;  // so many of the frames
        Time changed = -Selection::far;
        Time deadline = Selection::far;  // of a flush
        Time period = 0;                 // of its samples; 0 unless it is known to be sampled
        Index context = none;            // that the frames show, if that is known
        bool was_sampled = false;        // at the last change
        int teams = 0;                   // that it is in, one inside the other
        bool leads_teams = false;
        bool is_paused = false;
        bool is_stream = false;
        Life life;
    };

    // A thread that misses so many in a row was asleep, not just sharing its processor.
    static constexpr Time missed_samples = 50;

    void sample(const Lane& lane, Track& track, const Event& event);
    void lapse(const Lane& lane, Track& track) {
        if (track.period != 0 && lane.now - track.changed > missed_samples * track.period)
            show_absence(lane, track);
    }
    void show_absence(const Lane& lane, Track& track);
    void follow(Index location, Track& track, Index context, Time time);
    void interrupt(const Lane& lane, Track& track, Index label);
    void resume(Index location, Track& track, Time time);
    Frame& push(Index location, Track& track, Index label, Origin origin, Time time);
    void pop(Index location, Track& track, Time time);
    void announce(Index location, Track& track);
    void keep_attributes(const Lane& lane, Track& track);
    static void transfer(Track& track, Index peer, std::uint64_t bytes);

    const Definitions& defs_;
    const Selection& window_;
    SceneListener& listener_;
    Labels labels_;
    std::vector<Track> tracks_;
    std::vector<Index> chain_;
    Index allocated_;
    Index freed_;
    Index copied_;
};

}  // namespace trace_run::report
