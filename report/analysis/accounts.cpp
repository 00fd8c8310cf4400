#include "report/analysis/accounts.hpp"

namespace trace_run::report {

Accountant::Accountant(TraceView& trace)
    : defs_(trace.definitions()),
      window_(trace.selection()),
      functions_(defs_),
      accounts_(defs_.locations.size()),
      lanes_(defs_.locations.size()),
      pauses_(defs_.processes.size()) {}

// It stands still outside the selected times, and while the process is not recorded.
inline Time Accountant::clock_of(const Lane& lane) const {
    const Pauses& pauses = pauses_[lane.process];
    return pauses.since.value_or(std::clamp(lane.now, window_.from, window_.to)) - pauses.total;
}

// Gives the time since the last charge to the innermost open call.
inline Time Accountant::charge(const Lane& lane) {
    LaneState& state = lanes_[lane.location];
    const Time now = clock_of(lane);
    const Time amount = now - std::exchange(state.charged, now);
    accounts_[lane.location].paths.at(state.open.back()).second.own += amount;
    state.total += amount;
    return amount;
}

void Accountant::begin(const Lane& lane) {
    Account& account = accounts_[lane.location];
    account.first = lane.now;
    account.has_events = true;
    lanes_[lane.location].is_chosen_stream =
        defs_.locations[lane.location].kind == Location::Kind::stream &&
        window_.processes[lane.process];
    lanes_[lane.location].charged = clock_of(lane);
    lanes_[lane.location].open.push_back(account.paths.index_of({CallPaths::root}));
}

void Accountant::end(const Lane& lane) {
    LaneState& state = lanes_[lane.location];
    Account& account = accounts_[lane.location];
    account.last_gap = state.gap + charge(lane);
    account.last = lane.now;
    if (account.mpi_finished) account.outside_mpi_run += state.total;
    if (state.is_chosen_stream) follow_stream(lane, 0, -state.copies);
    outbox.put(AccountHeading{lane.location, true});
    outbox.put<AccountFigures>(account);
    outbox.put_entries(account.paths);
    outbox.put_entries(account.sampled);
    outbox.put_entries(account.sampled_lines);
    account = {};
}

void Accountant::enter(const Lane& lane, const Call& call) {
    LaneState& state = lanes_[lane.location];
    Account& account = accounts_[lane.location];
    const Time before = charge(lane);
    const bool from_own_code =
        lane.stack.size() == 1 ||
        defs_.regions[lane.stack.end()[-2].region].activity == Activity::compute;
    if (from_own_code) state.gap += before;
    state.open.push_back(account.paths.index_of({call.path}));
    const Region& region = defs_.regions[call.region];
    if (from_own_code && region.activity != Activity::compute) {
        PathAccount& path = account.paths.at(state.open.back()).second;
        path.brief_gaps += state.gap < brief_time ? state.gap : 0;
        path.gap += std::exchange(state.gap, 0);
    }
    if (state.has_forked && region.api == "openmp") {
        state.has_forked = false;
        ++account.paths.at(state.open.back()).second.forks;
    }
    if (region.ends_mpi && !account.mpi_finished) {
        account.mpi_finished = lane.now;
        state.total = 0;
    }
    if (state.is_chosen_stream) follow_stream(lane, lane.stack.size(), 0);
}

void Accountant::leave(const Lane& lane, const Call& call) {
    LaneState& state = lanes_[lane.location];
    Account& account = accounts_[lane.location];
    const Region& region = defs_.regions[call.region];
    const Time amount = charge(lane);
    PathAccount& path = account.paths.at(state.open.back()).second;
    state.open.pop_back();
    if (region.activity == Activity::compute) state.gap += amount;
    if (call.is_folded()) {
        const Time between = std::max<Time>(amount - window_.share(call), 0);
        path.own -= between;
        path.gap += between;
        account.paths.at(state.open.back()).second.own += between;
    }
    if (!region.is_program) path.calls += window_.count(call);
    if (call.unfinished) path.unfinished += amount;
    path.longest.keep_longer(
        {lane.location, std::max(call.enter, window_.from), std::min(call.leave, window_.to)});
    if (region.starts_mpi && !account.mpi_started) {
        account.mpi_started = lane.now;
        account.outside_mpi_run = state.total;
    }
    if (state.is_chosen_stream) follow_stream(lane, lane.stack.size() - 1, 0);
}

void Accountant::count_transfer(const Lane& lane, std::uint64_t bytes) {
    if (!window_.contains(lane.now)) return;
    PathAccount& path = accounts_[lane.location].paths.at(lanes_[lane.location].open.back()).second;
    ++path.transfers;
    path.bytes += bytes;
}

void Accountant::record(const Lane& lane, const Event& event) {
    Account& account = accounts_[lane.location];

    switch (event.kind) {
        case Kind::send:
            if (window_.contains(lane.now)) {
                ++account.messages_sent;
                account.bytes_sent += event.amount;
            }
            [[fallthrough]];
        case Kind::receive: return count_transfer(lane, event.amount);
        case Kind::collective_end:
        case Kind::collective_complete:
            return count_transfer(lane,
                                  std::max(event.amount, event.extra) / defs_.size_of(event.ref));
        case Kind::rma_put:
        case Kind::rma_get:
        case Kind::rma_atomic:
            if (lanes_[lane.location].is_chosen_stream)
                return follow_stream(lane, lane.stack.size(), 1);
            return count_transfer(lane, event.amount + event.extra);
        case Kind::rma_complete:
            if (lanes_[lane.location].copies > 0) follow_stream(lane, lane.stack.size(), -1);
            return;
        case Kind::sample:
            if (window_.contains(lane.now) && lane.is_in_own_code(defs_)) {
                account.sampled[{functions_[event.ref]}] += static_cast<Time>(event.amount);
                account.sampled_lines[{functions_[event.ref], functions_.line(event.ref)}] +=
                    static_cast<Time>(event.amount);
            }
            return;
        case Kind::buffer_flush:
            if (lane.is_in_own_code(defs_))
                account.flushing +=
                    window_.overlap(lane.now, lane.now + static_cast<Time>(event.amount));
            return;
        case Kind::other:
            if (is_fork(event)) lanes_[lane.location].has_forked = true;
            return;
        case Kind::team_begin:
            if (!std::exchange(account.is_in_team, true))
                account.is_worker = !lanes_[lane.location].has_forked;
            return;
        case Kind::program_begin: account.program = event.ref; return;
        case Kind::recording_off:
        case Kind::recording_on: {
            Pauses& pauses = pauses_[lane.process];
            const Time now = std::clamp(lane.now, window_.from, window_.to);
            pauses.total += now - std::exchange(pauses.since, {}).value_or(now);
            if (event.kind == Kind::recording_off) pauses.since = now;
            return;
        }
        default: return;
    }
}

// `depth` is how many of the stream's calls stay open. Score-P's copies are in no region.
void Accountant::follow_stream(const Lane& lane, std::size_t depth, int more_copies) {
    LaneState& stream = lanes_[lane.location];
    stream.copies += more_copies;
    const Region* work = depth == 0 ? nullptr : &defs_.regions[lane.stack[depth - 1].region];
    const bool copies = stream.copies > 0 || (work != nullptr && work->is_gpu_copy);
    const bool runs_kernel = work != nullptr && !work->is_gpu_idle && !copies;
    const StreamChange change{
        lane.now, int{runs_kernel} - int{std::exchange(stream.runs_kernel, runs_kernel)},
        int{copies} - int{std::exchange(stream.is_copying, copies)}};
    if (change.kernels == 0 && change.copies == 0) return;
    outbox.put(AccountHeading{lane.location, false});
    outbox.put(change);
}

}  // namespace trace_run::report
