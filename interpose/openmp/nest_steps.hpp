// The steps that every construct goes through. This is the hot path.
#pragma once

#include <utility>

#include "interpose/openmp/nest.hpp"
#include "preload/clock.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::openmp {

// As for calls, the path last seen at this depth of the stack will do, until enough time has been
// spent under it to pay for a fresh one.
[[gnu::always_inline]] inline Nest::KnownPath& Nest::path_here(const void* address) {
    const std::uint64_t key =
        reinterpret_cast<std::uintptr_t>(address) +
        (thread_->busy + (std::uint64_t{thread_->origin.node} << 24)) * 0xbf58476d1ce4e5b9;
    KnownPath& known = known_paths_[preload::spread(key, known_bits)];
    if (known.key != key || known.spent >= preload::gate.long_call) [[unlikely]]
        take_path(known, key);
    return known;
}

[[gnu::always_inline]] inline std::uint32_t Nest::parent_for(const void* address) {
    return thread_->origin.node != 0 ? thread_->origin.node : path_here(address).node;
}

// It is counted at once, so that the counts are exact whenever the process ends.
[[gnu::always_inline]] inline Nest::Open* Nest::push(Construct kind, const void* address,
                                                     Ticks time, std::uint32_t parent,
                                                     bool is_workers) {
    const std::uint64_t key =
        1 | unsigned{is_workers} << 1 | static_cast<unsigned>(kind) << 2 | parent << 8;
    Place& place = places_[preload::spread(reinterpret_cast<std::uintptr_t>(address) + (key << 32),
                                           known_bits)];
    if (place.address != address || place.key != key) [[unlikely]] {
        const std::uint32_t table = table_;
        learn(place, kind, address, parent, is_workers);
        place.key = table_ == table ? key : 0;
    }
    const bool pauses = is_paused();
    SiteTotals& totals = pauses ? spare_ : *place.site;
    const std::uint64_t calls = totals.timed_calls = ++totals.calls;
    place.node->calls += pauses ? 0 : 1;
    if (is_full()) [[unlikely]]
        return nullptr;
    Open& open = *next_++;
    static_cast<Flags&>(open) = {.kind = kind, .is_workers = is_workers};
    open.may_fold = calls > frequent_calls && !preload::gate.every_call;
    open.is_paused = pauses;
    open.site = place.site;
    open.totals = &totals;
    open.node = place.node;
    open.address = address;
    open.start = time;
    open.booked_until = unpaused(time);
    open.spent = 0;
    open.vote = nullptr;
    return &open;
}

[[gnu::always_inline]] inline bool Nest::has_room(Open& open) {
    const preload::Thread& thread = *thread_;
    const journal::ThreadState& state = *state_;
    const std::uint32_t chunk = state.chunk_number + 1;
    const bool is_ready = (state.polls.count | state.depth) == 0 && thread.cursor < thread.limit &&
                          open.site->described_in == chunk &&
                          (open.node->described_in == chunk || open.node == &spare_);
    return is_ready || make_room(open);
}

[[gnu::always_inline]] inline void Nest::write_enter(Open& open, Construct kind, Ticks time) {
    namespace event = journal::event;
    if (!has_room(open)) [[unlikely]]
        return;
    preload::Thread& thread = *thread_;
    open.mark = {thread.cursor, nullptr, thread.last_time, state_->chunk_number};
    const event::OmpEnter enter{open.site->index, open.path_number(), thread.advance_to(time)};
    // These count together with the next.
    if (kind == Construct::parallel) {
        const Team& team = *open.team;
        thread.cursor = journal::put_record<journal::Event>(
            thread.cursor, event::OmpTeam{team.primary_stream, team.pool, team.epoch_for(open.size),
                                          open.size, open.number});
    } else if (kind == Construct::task || kind == Construct::task_creation) {
        thread.cursor = journal::put_record<journal::Event>(thread.cursor, record_of(open.id));
    }
    thread.put(enter);
    open.mark.to = thread.cursor;
    open.is_written = true;
}

[[gnu::always_inline]] inline void Nest::show(Open& open, Construct kind, Ticks time) {
    if (!records_events(time)) {
        open.is_missed = true;
        return;
    }
    if (&open != open_.data() && (&open)[-1].is_missed) [[unlikely]]
        show_missed(time);
    write_enter(open, kind, time);
}

// Whether the stream has nothing after the construct's own records.
[[gnu::always_inline]] inline bool Nest::is_untouched(const Open& open) const {
    const journal::ThreadState& state = *state_;
    return !open.is_written || (thread_->cursor == open.mark.to && state.polls.count == 0 &&
                                state.chunk_number == open.mark.chunk_number);
}

[[gnu::always_inline]] inline Ticks Nest::book(Open& open, Ticks time) {
    const Ticks until = std::max(unpaused(time), open.booked_until);
    const Ticks ticks = until - std::exchange(open.booked_until, until);
    open.spent += ticks;
    open.totals->ticks += ticks;
    return ticks;
}

[[gnu::always_inline]] inline void Nest::park(const Open& barrier) {
    const Open& region = *region_;
    const auto offset = [&](const std::byte* place) {
        return static_cast<std::uint32_t>(place - chunk_);
    };
    const Mark& first = region.is_written ? region.mark : barrier.mark;
    const Mark& last = barrier.is_written ? barrier.mark : region.mark;
    const bool can_fold = (region.is_written || barrier.is_written) && last.to != nullptr;
    journal::openmp::Parking& parking = journal::openmp::parking_in(*state_);
    parking = {.booked_until = region.booked_until + paused_,
               .region_site = region.totals->index,
               .barrier_node = static_cast<std::uint16_t>(barrier.path_number()),
               .chunk_number = first.chunk_number,
               .from = can_fold ? offset(first.from) : 0,
               .to = can_fold ? offset(last.to) : 0};
    if (region.number < Team::most_threads)
        update(region.team->seats[region.number], {&parking.release, &paused_at_release_});
}

[[gnu::always_inline]] inline void Nest::begin_waiting(Open& open, Ticks time) {
    preload::Thread& thread = *thread_;
    journal::ThreadState& state = *state_;
    open.booked_until = unpaused(time);
    thread.waits_in_runtime = true;
    if (open.is_parked) park(open);
    const std::uint32_t depth = state.depth;
    if (depth == journal::max_open_calls || open.site == &spare_) [[unlikely]]
        return;
    // Announced, because its own records stand for it.
    state.calls[depth] = {
        .start = time,
        .frame = open.is_parked ? journal::openmp::parked_frame : journal::openmp::waiting_frame,
        .site = open.site->index,
        .announced = 1,
        .inside = static_cast<std::uint8_t>(preload::Inside::program)};
    preload::fence();
    state.depth = depth + 1;
}

[[gnu::always_inline]] inline void Nest::end_waiting(Open& open, Construct kind, Ticks time) {
    journal::ThreadState& state = *state_;
    thread_->waits_in_runtime = false;
    if (state.depth != 0 && journal::openmp::is_waiting_frame(state.calls[state.depth - 1].frame))
        --state.depth;
    const Ticks waited = book(open, time);
    if (!open.is_paused) open.node->ticks += waited;
    if (!journal::openmp::is_lock_wait(kind)) {
        if (region_ == nullptr) return;
        book(*region_, time);
        region_->totals->bytes_out += waited;
    } else if (waited >= preload::gate.short_call && waited >= preload::ticks_in(1000)) {
        open.totals->bytes_out += waited;
        ++open.totals->bytes_in;
    }
}

[[gnu::always_inline]] inline bool Nest::is_worth_keeping(const Open& open, Ticks time) {
    if (open.vote != nullptr) return *open.vote == open.ballot;
    return !open.may_fold || time - open.start >= tiny();
}

// Ends the innermost construct.
[[gnu::always_inline]] inline void Nest::close(Construct kind, Ticks time, bool is_kept,
                                               bool is_done) {
    Open& open = *--next_;
    preload::Thread& thread = *thread_;
    if (!journal::openmp::is_wait(kind)) {
        book(open, time);
    } else if (thread.waits_in_runtime) {
        end_waiting(open, kind, time);
    }
    SiteTotals& totals = *open.totals;
    if (open.spent < totals.min_ticks) [[unlikely]]
        totals.min_ticks = open.spent;
    if (open.spent > totals.max_ticks) [[unlikely]]
        totals.max_ticks = open.spent;
    if (is_kept || !is_untouched(open)) {
        totals.events += is_done ? 1 : 0;
        if (open.is_written) write_leave(open, time, is_done);
    } else if (open.is_written) {
        thread.cursor = open.mark.from;
        thread.last_time = open.mark.last_time;
        std::atomic_ref(state_->chunk_bytes)
            .store(static_cast<std::uint32_t>(open.mark.from - chunk_), std::memory_order_release);
    }
    if (kind != Construct::parallel && kind != Construct::task) return;
    thread.origin = open.outer_origin;
    if (open.outer != nullptr) open.outer->booked_until = unpaused(time);
    (kind == Construct::task ? task_ : region_) = open.outer;
    task_depth_ -= kind == Construct::task ? 1 : 0;
}

}  // namespace trace_run::openmp

#pragma GCC visibility pop
