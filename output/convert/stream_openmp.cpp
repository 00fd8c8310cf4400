// What a thread's stream has of OpenMP.
#include "journal/parking.hpp"
#include "output/convert/stream.hpp"

namespace trace_run::output {

namespace openmp = journal::openmp;

Constructs& Stream::constructs() {
    if (!constructs_) constructs_.emplace(context_, out());
    return *constructs_;
}

void Stream::read(const journal::event::OmpEnter& enter) {
    time_ += enter.gap;
    Callee callee = callee_at(enter.site);
    const std::uint32_t path = paths_.at(enter.path - 1);
    if (path != none && context_.part.paths[path].function == callee.function) callee.path = path;
    constructs().enter(time_, callee);
}

// The construct has been counted, and its time up to this wait.
void Stream::tally_wait(std::uint32_t site, Ticks ticks, Ticks waited, bool is_event) {
    if (site >= journal::site_capacity || callee_at(site).api != journal::Api::openmp) return;
    tally({.object = sites_[site].object,
           .bytes_out = waited,
           .ticks = ticks,
           .min_ticks = never,
           .max_ticks = ticks,
           .events = is_event ? 1U : 0U,
           .index = static_cast<std::uint16_t>(site)});
}

void Stream::end_waiting(journal::ThreadState& state, Ticks end) {
    if (state.depth - 1 >= journal::max_open_calls) return;
    const journal::OpenCall wait = state.calls[state.depth - 1];
    if (!openmp::is_waiting_frame(wait.frame)) return;
    const bool is_parked = openmp::is_parked(state);
    const openmp::Parking parking = is_parked ? openmp::parking_in(state) : openmp::Parking{};
    const bool is_released = parking.release != 0;
    if (is_released) end = parking.end();
    thread().end = std::max(thread().end, end);
    const Dictionary& dictionary = context_.dictionary;
    const Ticks waited = dictionary.unpaused_between(wait.start, end);
    // Without its region's site, it is in a pause.
    if (parking.region_site < journal::site_capacity)
        tally_wait(wait.site, waited, 0, !parking.is_folded());
    if (is_parked) {
        tally_wait(parking.region_site, dictionary.unpaused_between(parking.booked_until, end),
                   waited, !parking.is_folded());
        paths_.add_unfinished_wait(parking.barrier_node - 1U, waited);
    }
    if (!is_released && state.end_time == 0) note_last_call(state);
    --state.depth;
    // A region that was folded has left the stream, unless something came after it there.
    if (is_released && constructs_) constructs().end_region(end);
}

}  // namespace trace_run::output
