// Parallel regions and barriers, which a team folds together or not at all.
#include "interpose/openmp/nest.hpp"
#include "journal/parking.hpp"

namespace trace_run::openmp {
namespace {

using journal::openmp::Parking;

// A region with more of them is not tiny, however little lies between them.
constexpr std::uint32_t most_barriers_when_folded = 16;
constexpr std::uint32_t region_ballot = 1;

}  // namespace

void Nest::begin_region(Open& region, Team& team) {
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
    settle();
    if (levels_ == most_levels) return nullptr;
    Team*& own = teams_[levels_];
    if (own == nullptr) own = preload::map_array<Team>(1);
    if (own == nullptr) return nullptr;
    Team& team = *own;
    preload::Thread& thread = *thread_;
    thread.runtime = runtime_code;
    KnownPath& path = path_here(address);
    const Ticks time = preload::now();
    Open* region = push(Construct::parallel, address, time, path.node);
    if (region == nullptr) return nullptr;
    ++levels_;
    const std::uint32_t level = region_ != nullptr ? region_->team->level + 1 : 0;
    begin_region(*region, team);
    region->path = &path;
    update(team.address, address);
    update(team.runtime_code.start, runtime_code.start);
    update(team.runtime_code.end, runtime_code.end);
    update<const preload::Thread*>(team.primary, &thread);
    update(team.primary_stream, thread.state().stream);
    update(team.level, level);
    update<std::uint32_t>(team.opener, region->parent);
    update(team.opener_table, region->table);

    const bool has_events = records_events(time);
    if (has_events && depth_ > 1 && open_[depth_ - 2].is_missed) show_missed(time);
    update(team.is_shown, has_events);
    region->mark = {};
    if (!has_events || !make_room(*region)) return &team;
    // The team's size is not known yet, and the runtime may create threads first.
    region->mark = {thread.cursor, nullptr, thread.last_time, thread.state().chunk_number};
    thread.put(journal::event::OmpFork{thread.advance_to(time), requested});
    region->mark.to = thread.cursor;
    return &team;
}

void Nest::begin_share(Team& team, std::uint32_t number, std::uint32_t size, const void* stack) {
    const Ticks time = preload::now();
    if (number != 0) {
        settle();
        thread_->runtime = team.runtime_code;
        Open* share = push(Construct::parallel, team.address, time, adopt_path(team),
                           journal::openmp::as_worker);
        if (share == nullptr) return;
        begin_region(*share, team);
    }
    if (region_ == nullptr || region_->team != &team) return;
    Open& region = *region_;
    region.number = number;
    region.size = size;
    region.working_since = time;
    thread_->origin = {reinterpret_cast<std::uintptr_t>(stack), region.node, region.table};
    // Waking the team is no work.
    if (region.is_counted) site_of(region).bytes_out += time - std::min(time, region.start);
    region.is_missed = !team.is_shown;
    if (!team.is_shown) return;
    const Mark fork = region.mark;
    write_enter(region, region.start);
    if (number != 0 || !region.is_written) return;
    const bool follows_fork =
        region.mark.from == fork.to && region.mark.chunk_number == fork.chunk_number;
    region.mark = {fork.from, follows_fork ? region.mark.to : nullptr, fork.last_time,
                   fork.chunk_number};
}

void Nest::vote_on(Open& barrier, Vote& vote, std::uint32_t ballot, bool insists) {
    barrier.vote = &vote;
    barrier.ballot = ballot;
    const bool has_worked = barrier.start - region_->working_since >= tiny();
    if ((insists || has_worked || !barrier.may_fold) && vote != ballot) vote = ballot;
}

void Nest::enter_barrier(Construct kind, const void* address) {
    const void* shared_work = end_shared_work();
    if (address == nullptr) address = shared_work;
    if (address == nullptr && region_ != nullptr) address = region_->address;
    const Ticks time = preload::now();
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
    const Ticks time = preload::now();
    if (region_ != nullptr) region_->working_since = time;
    close(time, is_worth_keeping(*barrier, time));
}

void Nest::arrive(const Team& team) {
    if (region_ == nullptr || region_->team != &team) return;
    Open& region = *region_;
    Vote& vote = region.team->region_vote;
    if (top()->vote == &vote) return;
    const Ticks time = preload::now();
    excess_ = 0;
    close_down_to(&region, time);
    Open* barrier = push(Construct::implicit_barrier, region.address, time,
                         region.table == table() ? region.node : 0);
    if (barrier == nullptr) {
        vote = region_ballot;
        if (region.number != 0) close(time, true);
        return;
    }
    const bool was_untouched = is_untouched(region);
    region.is_written ? write_enter(*barrier, time) : show(*barrier, time);
    const bool are_adjacent =
        !region.is_written || !barrier->is_written || barrier->mark.from == region.mark.to;
    const bool can_fold = was_untouched && are_adjacent && region.may_fold &&
                          region.barriers <= most_barriers_when_folded;
    vote_on(*barrier, vote, region_ballot, !can_fold);
    barrier->is_parked = region.number != 0;
    begin_waiting(*barrier, time);
}

void Nest::park(const Open& barrier) {
    const Open& region = *region_;
    const auto offset = [&](const std::byte* place) {
        return static_cast<std::uint32_t>(place - thread_->slot->chunk.data());
    };
    const Mark& first = region.is_written ? region.mark : barrier.mark;
    const Mark& last = barrier.is_written ? barrier.mark : region.mark;
    const bool can_fold = (region.is_written || barrier.is_written) && last.to != nullptr;
    Parking& parking = journal::openmp::parking_in(thread_->state());
    parking = {.booked_until = region.booked_until,
               .region_site = region.site,
               .barrier_node = barrier.node,
               .chunk_number = first.chunk_number,
               .from = can_fold ? offset(first.from) : 0,
               .to = can_fold ? offset(last.to) : 0};
    if (region.number < Team::most_threads)
        update(region.team->seats[region.number], &parking.release);
}

void Nest::end_region(Ticks time, bool is_kept) {
    while (top() != region_) close(time, is_kept);
    close(time, is_kept);
}

void Nest::settle() {
    const Open* barrier = top();
    if (barrier == nullptr || !barrier->is_parked) return;
    // In this order, because the primary thread clears the vote after it has released the workers.
    const bool was_wanted = *barrier->vote == barrier->ballot;
    std::atomic_thread_fence(std::memory_order_acquire);
    const Parking parking{std::atomic_ref(journal::openmp::parking_in(thread_->state()).release)
                              .load(std::memory_order_relaxed)};
    if (parking.release == 0) return end_region(preload::now(), was_wanted);
    end_region(std::max(parking.end(), barrier->booked_until), !parking.is_folded());
}

void Nest::join(Team& team) {
    if (region_ == nullptr || region_->team != &team || region_->number != 0) return;
    // A runtime need not report the barrier of a team of one.
    arrive(team);
    const Open& region = *region_;
    const Ticks time = preload::now();
    const bool is_kept = team.region_vote == region_ballot;
    for (std::size_t number = 1; number < std::min<std::size_t>(region.size, Team::most_threads);
         ++number) {
        if (std::uint64_t* seat = team.seats[number]) {
            std::atomic_ref(*seat).store(Parking::release_at(time, is_kept),
                                         std::memory_order_relaxed);
        }
    }
    std::atomic_thread_fence(std::memory_order_release);
    for (Vote* vote : {&team.region_vote, &team.barrier_votes[0], &team.barrier_votes[1]}) {
        if (*vote != 0) *vote = 0;
    }
    update(team.epoch, team.epoch_for(region.size));
    if (region.size > 1) update(team.kept_threads, team.level == 0 ? region.size : 0);
    region.path->spent += time - region.start;
    --levels_;
    end_region(time, is_kept);
}

}  // namespace trace_run::openmp
