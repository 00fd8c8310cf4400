#include "report/scene/slicer.hpp"

#include <algorithm>
#include <utility>

namespace trace_run::report {

Slicer::Slicer(Trace& trace, SceneListener& listener)
    : defs_(trace.definitions()),
      window_(trace.selection()),
      listener_(listener),
      labels_(defs_, trace.paths()),
      tracks_(defs_.locations.size()),
      allocated_(defs_.attribute("ALLOCATION_SIZE")),
      freed_(defs_.attribute("DEALLOCATION_SIZE")),
      copied_(defs_.attribute("bytes")) {
    for (std::size_t location = 0; location < tracks_.size(); ++location) {
        tracks_[location].is_stream = defs_.locations[location].kind == Location::Kind::stream;
        // trace-run samples every thread. Of another tool's, a first sample tells.
        if (trace.is_ours() && !defs_.sample_periods.empty() &&
            defs_.locations[location].kind == Location::Kind::thread) {
            tracks_[location].period = defs_.sample_periods.front();
        }
    }
}

void Slicer::end(const Lane& lane) {
    Track& track = tracks_[lane.location];
    resume(lane.location, track, lane.now);
    lapse(lane, track);
    while (!track.frames.empty()) pop(lane.location, track, lane.now);
    track.frames.shrink_to_fit();
    track.life = {std::max(lane.first, window_.from), std::min(lane.now, window_.to),
                  lane.first < window_.to && lane.now >= window_.from,
                  track.changed != -Selection::far};
}

void Slicer::enter(const Lane& lane, const Call& call) {
    Track& track = tracks_[lane.location];
    resume(lane.location, track, lane.now);
    lapse(lane, track);
    if (call.context != none && !track.is_stream) {
        follow(lane.location, track, defs_.contexts[call.context].parent, lane.now);
    }
    const Index label = labels_.of_call(call, track.is_stream);
    push(lane.location, track, label, Origin::call, lane.now).region = call.region;
    track.context = call.context;
    if (!lane.attributes.empty()) keep_attributes(lane, track);
}

void Slicer::leave(const Lane& lane, const Call& call) {
    Track& track = tracks_[lane.location];
    resume(lane.location, track, lane.now);
    lapse(lane, track);
    while (track.frames.back().origin != Origin::call) pop(lane.location, track, lane.now);
    if (!lane.attributes.empty()) keep_attributes(lane, track);
    Frame& frame = track.frames.back();
    frame.calls = call.count;
    frame.time_in_calls = call.time_in_calls;
    frame.is_unfinished = call.unfinished;
    pop(lane.location, track, lane.now);
    track.context = call.context == none ? none : defs_.contexts[call.context].parent;
    // The call that switches the recording off has its end recorded.
    if (track.is_paused) interrupt(lane, track, Labels::paused);
}

void Slicer::record(const Lane& lane, const Event& event) {
    Track& track = tracks_[lane.location];
    switch (event.kind) {
        case Kind::sample: return sample(lane, track, event);
        case Kind::send:
        case Kind::receive: return transfer(track, event.peer, event.amount);
        case Kind::collective_end:
        case Kind::collective_complete:
            return transfer(track, event.peer, event.amount + event.extra);
        case Kind::rma_put:
        case Kind::rma_get:
        case Kind::rma_atomic:
            // Score-P's copies are these records alone.
            if (track.is_stream) {
                if (!lane.stack.empty()) return;
                const bool arrives = event.kind == Kind::rma_get;
                interrupt(lane, track, arrives ? Labels::copy_to_device : Labels::copy_from_device);
            }
            return transfer(track, track.is_stream ? none : event.peer, event.amount + event.extra);
        case Kind::io_end:
            if (event.ref != none && !lane.stack.empty()) transfer(track, none, event.amount);
            [[fallthrough]];
        case Kind::io_open:
        case Kind::io_close:
        case Kind::io_seek:
            if (!lane.stack.empty()) track.frames.back().file = event.ref;
            return;
        case Kind::parameter:
            if (!lane.stack.empty()) track.details.push_back(event);
            return;
        case Kind::recording_off:
            track.is_paused = true;
            return interrupt(lane, track, Labels::paused);
        case Kind::buffer_flush:
            interrupt(lane, track, Labels::flushing);
            track.deadline = lane.now + static_cast<Time>(event.amount);
            return;
        case Kind::other:
            if (track.teams == 0 && is_fork(event)) track.leads_teams = true;
            return;
        case Kind::team_begin: ++track.teams; return;
        case Kind::team_end:
            // A worker's frames are those of the thread that opened the region, and end with it.
            if (--track.teams != 0 || track.leads_teams) return;
            follow(lane.location, track, none, lane.now);
            return interrupt(lane, track, Labels::no_team);
        case Kind::recording_on: track.is_paused = false; [[fallthrough]];
        case Kind::rma_complete: return resume(lane.location, track, lane.now);
        default: return;
    }
}

// A sample stands for the time since the last call, or since halfway to the last sample.
void Slicer::sample(const Lane& lane, Track& track, const Event& event) {
    // What a library does inside a recorded call is that call's time.
    if (!lane.is_in_own_code(defs_)) return;
    resume(lane.location, track, lane.now);
    track.changed = std::max(track.changed, lane.first);
    track.period = std::min(static_cast<Time>(event.amount), Selection::far / missed_samples);
    lapse(lane, track);
    const Time changed = track.changed;
    follow(lane.location, track, event.ref,
           track.was_sampled ? changed + (lane.now - changed) / 2 : changed);
    track.changed = lane.now;
    track.was_sampled = true;
}

// Samples count CPU time. Without this, one of a thread that sleeps unseen would stand for seconds.
void Slicer::show_absence(const Lane& lane, Track& track) {
    for (auto frame = track.frames.rbegin(); frame != track.frames.rend(); ++frame) {
        if (frame->origin != Origin::call) continue;
        if (labels_[frame->label].style != Style::compute && !labels_[frame->label].is_program)
            return;
        break;
    }
    const Time begin = std::max(track.changed, lane.first) + track.period;
    if (lane.now - begin < (missed_samples - 1) * track.period) return;
    follow(lane.location, track, none, begin);
    push(lane.location, track, Labels::not_running, Origin::sample, begin);
    pop(lane.location, track, lane.now - track.period);
}

// Makes the frames show this calling context. Open calls stay, whether it has them or not.
void Slicer::follow(Index location, Track& track, Index context, Time time) {
    if (context == track.context && context != none) return;
    track.context = context;
    chain_.clear();
    for (Index up = context; up != none; up = defs_.contexts[up].parent) {
        const Index region = defs_.contexts[up].region;
        if (!defs_.regions[region].is_program) chain_.push_back(region);
    }
    const std::vector<Frame>& frames = track.frames;
    std::size_t pinned = frames.size();
    while (pinned != 0 && frames[pinned - 1].origin != Origin::call) --pinned;
    std::size_t kept = 0;
    for (; kept < frames.size(); ++kept) {
        if (!chain_.empty() && chain_.back() == frames[kept].region) {
            chain_.pop_back();
        } else if (kept >= pinned) {
            break;
        }
    }
    while (frames.size() > kept) pop(location, track, time);
    for (; !chain_.empty(); chain_.pop_back()) {
        const Index region = chain_.back();
        push(location, track, labels_.of_sampled(region), Origin::sample, time).region = region;
    }
}

void Slicer::interrupt(const Lane& lane, Track& track, Index label) {
    resume(lane.location, track, lane.now);
    push(lane.location, track, label, Origin::record, lane.now);
}

void Slicer::resume(Index location, Track& track, Time time) {
    if (track.frames.empty() || track.frames.back().origin != Origin::record) return;
    pop(location, track, std::min(time, std::exchange(track.deadline, Selection::far)));
}

Slicer::Frame& Slicer::push(Index location, Track& track, Index label, Origin origin, Time time) {
    Frame& frame = track.frames.emplace_back();
    frame.begin = track.changed = time;
    frame.label = label;
    frame.depth = static_cast<Index>(track.frames.size() - 1);
    frame.origin = origin;
    frame.first_detail = static_cast<std::uint32_t>(track.details.size());
    track.was_sampled = false;
    if (window_.contains(time)) announce(location, track);
    return frame;
}

void Slicer::pop(Index location, Track& track, Time time) {
    Frame& frame = track.frames.back();
    frame.end = track.changed = time;
    track.was_sampled = false;
    if (track.announced != track.frames.size() && time > window_.from && frame.begin < window_.to) {
        announce(location, track);
    }
    if (track.announced == track.frames.size()) {
        listener_.close(location, frame, std::span(track.details).subspan(frame.first_detail));
        --track.announced;
    }
    const Time inside = window_.overlap(frame.begin, time);
    track.details.resize(frame.first_detail);
    track.frames.pop_back();
    if (!track.frames.empty()) track.frames.back().inner += inside;
}

void Slicer::announce(Index location, Track& track) {
    while (track.announced < track.frames.size())
        listener_.open(location, track.frames[track.announced++]);
}

void Slicer::keep_attributes(const Lane& lane, Track& track) {
    for (const Event& attribute : lane.attributes) {
        if (attribute.ref == allocated_ || attribute.ref == freed_ || attribute.ref == copied_) {
            // Of a reallocation, the new size.
            Frame& frame = track.frames.back();
            if (frame.transfers == 0 || attribute.ref == allocated_) frame.bytes = attribute.amount;
            frame.transfers = 1;
            continue;
        }
        // An Enter and its Leave may say the same.
        const auto is_same = [&attribute](const Event& each) {
            return each.kind == attribute.kind && each.ref == attribute.ref;
        };
        if (std::none_of(track.details.begin() + track.frames.back().first_detail,
                         track.details.end(), is_same))
            track.details.push_back(attribute);
    }
}

void Slicer::transfer(Track& track, Index peer, std::uint64_t bytes) {
    // A flush may come between a call's records.
    auto frame = track.frames.rbegin();
    if (frame != track.frames.rend() && frame->label == Labels::flushing) ++frame;
    if (frame == track.frames.rend()) return;
    frame->peer = frame->transfers++ == 0 || frame->peer == peer ? peer : none;
    frame->bytes += bytes;
}

}  // namespace trace_run::report
