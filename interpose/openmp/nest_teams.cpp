// Parallel regions and barriers, which a team folds together or not at all.
#include "interpose/openmp/nest_steps.hpp"

namespace trace_run::openmp {
namespace {

using journal::openmp::Parking;

// A region with more of them is not tiny, however little lies between them.
constexpr std::uint32_t most_barriers_when_folded = 16;
constexpr std::uint32_t region_ballot = 1;

}  // namespace

[[gnu::always_inline]] inline void Nest::begin_region(Open& region, Team& team) {
    // A region's time is without that of the regions within it.
    if (region_ != nullptr) book(*region_, region.start);
    region.outer = std::exchange(region_, &region);
    region.outer_origin = thread_->origin;
    region.team = &team;
    region.path = nullptr;
    region.number = region.size = region.barriers = 0;
    region.working_since = region.start;
}

Team* Nest::fork(const void* address, std::uint32_t requested, preload::Extent runtime_code) {
    if (thread_->waits_in_runtime) settle();
    if (levels_ == most_levels) return nullptr;
    Team*& own = teams_[levels_];
    if (own == nullptr) own = preload::map_array<Team>(1);
    if (own == nullptr) return nullptr;
    Team& team = *own;
    preload::Thread& thread = *thread_;
    thread.runtime = runtime_code;
    KnownPath& path = path_here(address);
    const Ticks time = read_clock();
    Open* region = push(Construct::parallel, address, time, path.node);
    if (region == nullptr) return nullptr;
    ++levels_;
    const std::uint32_t level = region_ != nullptr ? region_->team->level + 1 : 0;
    begin_region(*region, team);
    region->path = &path;
    const std::uint32_t opener = region->node->object;
    if (team.address != address || team.opener != opener || team.opener_table != table_ ||
        team.level != level || team.primary_stream != state_->stream) {
        team.address = address;
        team.runtime_code = runtime_code;
        team.primary = &thread;
        team.primary_stream = state_->stream;
        team.level = level;
        team.pool = level << 7 | static_cast<std::uint32_t>(preload::spread(runtime_code.start, 7));
        team.opener = opener;
        team.opener_table = table_;
    }

    const bool has_events = records_events(time);
    if (has_events && region != open_.data() && region[-1].is_missed) show_missed(time);
    update(team.is_shown, has_events);
    region->fork.to = nullptr;
    if (!has_events || !has_room(*region)) return &team;
    // The team's size is not known yet, and the runtime may create threads first.
    region->fork = {thread.cursor, nullptr, thread.last_time, state_->chunk_number};
    thread.put(journal::event::OmpFork{thread.advance_to(time), requested});
    region->fork.to = thread.cursor;
    return &team;
}

void Nest::begin_share(Team& team, std::uint32_t number, std::uint32_t size, const void* stack) {
    // The primary thread needs the time only where waking the team may take long.
    const bool is_quick = number == 0 && region_ != nullptr && region_->team == &team &&
                          region_->path->was_tiny && region_->may_fold;
    const Ticks time = is_quick ? region_->start : read_clock();
    if (number != 0) {
        settle();
        thread_->runtime = team.runtime_code;
        const std::uint64_t key = ~(std::uint64_t{team.primary_stream} << 40 ^
                                    std::uint64_t{team.opener_table} << 16 ^ team.opener);
        KnownPath& path = known_paths_[preload::spread(key, known_bits)];
        if (path.key != key) [[unlikely]]
            adopt_path(path, key, team);
        Open* share = push(Construct::parallel, team.address, time, path.node, true);
        if (share == nullptr) return;
        begin_region(*share, team);
    }
    if (region_ == nullptr || region_->team != &team) return;
    Open& region = *region_;
    region.number = number;
    region.size = size;
    region.working_since = time;
    thread_->origin = {reinterpret_cast<std::uintptr_t>(stack), region.path_number(), table_};
    // Waking the team is no work.
    region.totals->bytes_out += time - std::min(time, region.start);
    region.is_missed = !team.is_shown;
    if (!team.is_shown) return;
    write_enter(region, Construct::parallel, region.start);
    if (number != 0 || !region.is_written) return;
    const Mark& fork = region.fork;
    const bool follows_fork =
        region.mark.from == fork.to && region.mark.chunk_number == fork.chunk_number;
    region.mark.from = fork.from;
    region.mark.last_time = fork.last_time;
    if (!follows_fork) region.mark.to = nullptr;
}

[[gnu::always_inline]] inline void Nest::vote_on(Open& barrier, Vote& vote, std::uint32_t ballot,
                                                 bool insists) {
    barrier.vote = &vote;
    barrier.ballot = ballot;
    const bool has_worked = barrier.start - region_->working_since >= tiny();
    if ((insists || has_worked || !barrier.may_fold) && vote != ballot) vote = ballot;
}

void Nest::enter_barrier(Construct kind, const void* address) {
    const void* shared_work = end_shared_work();
    if (address == nullptr) address = shared_work;
    const Ticks time = read_clock();
    Open* barrier = begin(kind, address, time);
    if (barrier == nullptr) {
        ++excess_;
        return;
    }
    if (region_ != nullptr) {
        const std::uint32_t ballot = ++region_->barriers;
        vote_on(*barrier, region_->team->barrier_votes[ballot % 2], ballot, ballot == 0);
    }
    begin_waiting(*barrier, time);
}

void Nest::leave_barrier() {
    const Open* barrier = top();
    if (barrier == nullptr || excess_ != 0 ||
        (barrier->kind != Construct::barrier && barrier->kind != Construct::implicit_barrier)) {
        excess_ -= excess_ != 0 ? 1 : 0;
        return;
    }
    if (region_ != nullptr && barrier->vote == &region_->team->region_vote)
        return join(*region_->team);
    const Ticks time = read_clock();
    if (region_ != nullptr) region_->working_since = time;
    close(Construct::barrier, time, is_worth_keeping(*barrier, time));
}

// A team of one without tasks has nothing to wait for. So if its region is tiny, it ends as its
// last barrier begins, which is spared its record and a reading of the clock.
[[gnu::always_inline]] inline bool Nest::fold_alone(Open& region, Ticks time) {
    if (region.size != 1 || region.has_tasks || !region.may_fold || region.barriers != 0 ||
        time - region.start >= tiny() || !is_untouched(region)) {
        return false;
    }
    close(Construct::implicit_barrier, time, false);
    region.path->spent += time - region.start;
    --levels_;
    close(Construct::parallel, time, false);
    return true;
}

void Nest::arrive(const Team& team) {
    if (region_ == nullptr || region_->team != &team) return;
    Open& region = *region_;
    Vote& vote = region.team->region_vote;
    if (top()->vote == &vote) return;
    const Ticks time = read_clock();
    excess_ = 0;
    if (top() != &region) close_down_to(&region, time);
    if (region.is_paused && !is_paused()) [[unlikely]]
        resume();
    Open* barrier = push(Construct::implicit_barrier, region.address, time, region.path_number());
    if (barrier == nullptr) {
        vote = region_ballot;
        if (region.number != 0) close_any(time, true);
        return;
    }
    if (region.path != nullptr) region.path->was_tiny = time - region.start < tiny() / 2;
    if (fold_alone(region, time)) return;
    const bool was_untouched = is_untouched(region);
    if (region.is_written || records_events(time)) {
        if (region.is_missed) show_missed(time);
        write_enter(*barrier, Construct::implicit_barrier, time);
    }
    const bool are_adjacent =
        !region.is_written || !barrier->is_written || barrier->mark.from == region.mark.to;
    const bool can_fold = was_untouched && are_adjacent && region.may_fold &&
                          region.barriers <= most_barriers_when_folded;
    vote_on(*barrier, vote, region_ballot, !can_fold);
    barrier->is_parked = region.number != 0;
    begin_waiting(*barrier, time);
}

[[gnu::always_inline]] inline void Nest::end_region(Ticks time, bool is_kept) {
    if (top() != region_) close(Construct::implicit_barrier, time, is_kept);
    close(Construct::parallel, time, is_kept);
}

void Nest::settle() {
    const Open* barrier = top();
    if (barrier == nullptr || !barrier->is_parked) return;
    // In this order, because the primary thread clears the vote after it has released the workers.
    const bool was_wanted = *barrier->vote == barrier->ballot;
    std::atomic_thread_fence(std::memory_order_acquire);
    const Parking parking{std::atomic_ref(journal::openmp::parking_in(*state_).release)
                              .load(std::memory_order_acquire)};
    if (parking.release == 0) return end_region(read_clock(), was_wanted);
    const Ticks paused = std::exchange(paused_, paused_at_release_);
    end_region(std::max(parking.end(), barrier->booked_until + paused_), !parking.is_folded());
    paused_ = paused;
}

void Nest::join(Team& team) {
    if (region_ == nullptr || region_->team != &team || region_->number != 0) return;
    // A runtime need not report the barrier of a team of one.
    if (top()->vote != &team.region_vote) arrive(team);
    if (region_ == nullptr || region_->team != &team) return;
    const Open& region = *region_;
    // The workers have the seats in their caches. Fetching them lasts as long as the rest.
    const std::size_t seated = std::clamp<std::size_t>(region.size, 1, Team::most_threads);
    const std::span workers(team.seats.data() + 1, seated - 1);
    for (const Team::Seat& seat : workers) arch::prefetch_for_writing(seat.release);
    const Ticks time = read_clock();
    const bool is_kept = team.region_vote == region_ballot;
    update(team.epoch, team.epoch_for(region.size));
    if (region.size > 1) update(team.kept_threads, team.level == 0 ? region.size : 0);
    region.path->spent += time - region.start;
    --levels_;
    end_region(time, is_kept);

    for (const Team::Seat& seat : workers) {
        if (seat.release == nullptr) continue;
        if (paused_ != 0) *seat.paused = paused_;
        std::atomic_ref(*seat.release)
            .store(Parking::release_at(time, is_kept), std::memory_order_release);
    }
    std::atomic_thread_fence(std::memory_order_release);
    for (Vote* vote : {&team.region_vote, &team.barrier_votes[0], &team.barrier_votes[1]}) {
        if (*vote != 0) *vote = 0;
    }
}

}  // namespace trace_run::openmp
