#include "report/analysis/waits.hpp"

#include <fmt/core.h>
#include <otf2/OTF2_Events.h>

#include "support/units.hpp"

namespace trace_run::report {
namespace {

using Sort = History::Sort;

// In entries of the history. A call cannot be held for ever, or memory would grow.
constexpr std::uint64_t settling_patience = std::uint64_t{1} << 20;
constexpr int longest_chain_out_of_order = 10'000;

std::optional<WaitKind> wait_kind_of(std::uint8_t operation) {
    switch (operation) {
        case OTF2_COLLECTIVE_OP_BARRIER: return WaitKind::wait_at_barrier;
        case OTF2_COLLECTIVE_OP_ALLREDUCE:
        case OTF2_COLLECTIVE_OP_ALLGATHER:
        case OTF2_COLLECTIVE_OP_ALLGATHERV:
        case OTF2_COLLECTIVE_OP_ALLTOALL:
        case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
        case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK: return WaitKind::wait_at_nxn;
        case OTF2_COLLECTIVE_OP_REDUCE:
        case OTF2_COLLECTIVE_OP_GATHER:
        case OTF2_COLLECTIVE_OP_GATHERV: return WaitKind::early_reduce;
        case OTF2_COLLECTIVE_OP_BCAST:
        case OTF2_COLLECTIVE_OP_SCATTER:
        case OTF2_COLLECTIVE_OP_SCATTERV: return WaitKind::late_broadcast;
        default: return std::nullopt;
    }
}

// Whether the member of such a collective is one of those that the others need, or needs them.
bool is_needed(WaitKind kind, const Arrival& member) {
    if (kind == WaitKind::early_reduce)
        return member.has_root && !member.is_root && member.has_payload;
    return kind != WaitKind::late_broadcast || member.is_root;
}

bool is_in_need(WaitKind kind, const Arrival& member) {
    switch (kind) {
        case WaitKind::early_reduce: return member.is_root;
        case WaitKind::late_broadcast:
            return member.has_root && !member.is_root && member.has_payload;
        case WaitKind::wait_at_nxn: return member.has_payload;
        default: return true;
    }
}

// Of two that come at once the lower location is taken, in whatever order they were read.
bool is_later(const Moment& one, Time enter, Index location) {
    return one.enter > enter || (one.enter == enter && one.location < location);
}

const Arrival* last_needed(WaitKind kind, const Collective& collective) {
    const Arrival* last = nullptr;
    for (const Arrival& member : collective.arrivals) {
        if (!is_needed(kind, member)) continue;
        if (last == nullptr || is_later(member, last->enter, last->location)) last = &member;
    }
    return last;
}

}  // namespace

WaitFinder::WaitFinder(Trace& trace, Waits& found, MessageListener* onlooker)
    : trace_(trace),
      defs_(trace.definitions()),
      lead_(lead_in(defs_).time),
      found_(found),
      onlooker_(onlooker),
      messages_(trace, *this),
      collectives_(defs_, *this),
      history_(defs_.locations.size()),
      lanes_(defs_.locations.size()) {
    for (const Process& process : defs_.processes) {
        if (process.rank) ++worlds_[process.world].members;
    }
    for (Index location = 0; location < lanes_.size(); ++location)
        lanes_[location].process = defs_.locations[location].process;
}

void WaitFinder::collect(Inbox& inbox) {
    const auto take_with_path = [&](const auto& next) { take(next, inbox.path(next.path)); };
    while (!inbox.empty()) {
        switch (inbox.peek<step::Sort>()) {
            case step::Sort::spent: take_with_path(inbox.take<step::Spent>()); break;
            case step::Sort::told: take_with_path(inbox.take<step::Told>()); break;
            case step::Sort::returned: take_with_path(inbox.take<step::Returned>()); break;
            case step::Sort::ended: take(inbox.take<step::Ended>()); break;
        }
    }
}

void WaitFinder::log(Index location, Sort sort, Index code, Time end, Time amount) {
    history_.add(location, sort, code, end, amount, (queue_.empty() ? end : horizon_) - lead_);
    ++logged_;
}

void WaitFinder::take(const step::Spent& spent, Index path) {
    if (spent.function == none)
        return log(spent.location, Sort::time, path, spent.end, spent.amount);
    log(spent.location, Sort::sample, found_.sampled_codes.index_of({path, spent.function}),
        spent.end, spent.amount);
}

void WaitFinder::take(const step::Told& told, Index path) {
    LaneState& state = lanes_[told.location];
    Moment now{told.time, told.enter, told.location, path};
    const Event event{.kind = told.kind,
                      .detail = told.detail,
                      .ref = told.ref,
                      .peer = told.peer,
                      .tag = told.tag,
                      .amount = told.amount,
                      .id = told.id};
    if (event.kind == Kind::collective_end) {
        if (told.may_wait) now.token = await(now, told.depth);
        return collectives_.record(now, state.process, event);
    }
    if (told.may_wait && MessageMatcher::is_end(event)) {
        const Index probe = event.kind == Kind::receive ? std::exchange(state.probe, none) : none;
        now.token = await(now, told.depth);
        if (probe != none) resolve(std::exchange(waiters_[now.token].probe, probe));
    }
    messages_.record(now, state.process, event);
}

void WaitFinder::take(const step::Returned& call, Index path) {
    LaneState& state = lanes_[call.location];
    Moment now{call.leave, call.enter, call.location, path};
    if (call.is_probe) state.probe = await(now, call.depth);
    if (call.ends_mpi && defs_.processes[state.process].rank) {
        now.token = await(now, call.depth);
        finalize(now);
    }
    if (!state.open.empty() && state.open.back().first == call.depth) {
        const Index token = state.open.back().second;
        state.open.pop_back();
        log(call.location, Sort::unsettled, path, call.leave, call.amount);
        waiters_[token].leave = call.leave;
        waiters_[token].stamp = logged_;
        if (queue_.empty()) horizon_ = call.leave;
        queue_.push_back(token);
        (state.first_unsettled == none ? state.first_unsettled
                                       : waiters_[state.last_unsettled].next) = token;
        state.last_unsettled = token;
    } else if (call.starts_mpi && state.first_unsettled == none) {
        history_.forget(call.location);  // all ranks leave it together
    } else {
        log(call.location, Sort::mpi_call, path, call.leave, call.amount);
    }
    settle_due(settling_patience);
}

void WaitFinder::take(const step::Ended& lane) {
    LaneState& state = lanes_[lane.location];
    resolve(std::exchange(state.probe, none));
    if (defs_.is_main_thread(lane.location)) collectives_.leave_out(state.process);
}

// The lane's innermost call has one more partner to hear of.
Index WaitFinder::await(const Moment& now, std::uint32_t depth) {
    LaneState& state = lanes_[now.location];
    resolve(std::exchange(state.probe, none));
    if (state.open.empty() || state.open.back().first != depth) {
        state.open.emplace_back(depth, waiters_.add());
        Waiter& waiter = waiters_[state.open.back().second];
        waiter.enter = now.enter;
        waiter.location = now.location;
        waiter.path = now.path;
    }
    const Index token = state.open.back().second;
    ++waiters_[token].unknowns;
    return token;
}

void WaitFinder::offer(Index token, WaitKind kind, const Moment& partner) {
    if (token == none) return;
    Waiter& waiter = waiters_[token];
    const bool is_receiver = kind == WaitKind::late_receiver;
    if (partner.enter <= waiter.enter || (is_receiver && partner.enter >= waiter.leave)) return;
    Latecomer& latest = is_receiver ? waiter.receiver : waiter.latest;
    if (!is_later(partner, latest.arrival, latest.location)) return;
    latest = {partner.enter, partner.location, partner.path};
    if (!is_receiver) waiter.kind = kind;
    missed_ += waiter.is_settled ? 1 : 0;
}

void WaitFinder::resolve(Index token) {
    if (token == none) return;
    Waiter& waiter = waiters_[token];
    if (--waiter.unknowns != 0) return;
    resolve(std::exchange(waiter.probe, none));
    if (!waiter.is_queued) waiters_.remove(token);
}

void WaitFinder::delivered(const Message& message) {
    if (onlooker_ != nullptr) onlooker_->delivered(message);
    if (const Time early = message.send_start.enter - message.receive_end.time; early > 0) {
        ++early_receipts_;
        worst_earliness_ = std::max(worst_earliness_, early);
    }
    const Index token = message.receive_end.token;
    if (token == none) return;
    const Index probe = waiters_[token].probe;
    if (probe != none && message.send_start.enter <= waiters_[probe].leave) {
        offer(probe, WaitKind::late_sender, message.send_start);
    }
    offer(token, WaitKind::late_sender, message.send_start);
    resolve(token);
}

void WaitFinder::taken(const Message& message) {
    offer(message.send_end.token, WaitKind::late_receiver, message.receive_start);
    resolve(message.send_end.token);
}

void WaitFinder::unpaired(const Moment& moment) { resolve(moment.token); }

void WaitFinder::gathered(const Collective& collective) {
    const std::optional<WaitKind> kind = wait_kind_of(collective.operation);
    // Making a communicator is charged no waiting, but does bring its members together.
    const bool makes_handle = collective.operation == OTF2_COLLECTIVE_OP_CREATE_HANDLE;
    const WaitKind pattern = kind.value_or(WaitKind::wait_at_barrier);
    const Arrival* last = kind || makes_handle ? last_needed(pattern, collective) : nullptr;
    for (const Arrival& member : collective.arrivals) {
        if (last != nullptr && member.token != none && is_in_need(pattern, member)) {
            if (kind) offer(member.token, pattern, *last);
            if (pattern == WaitKind::wait_at_barrier || pattern == WaitKind::wait_at_nxn) {
                waiters_[member.token].group = collective.communicator;
                waiters_[member.token].group_time = last->enter;
            }
        }
        resolve(member.token);
    }
}

// Only some tracers record a collective in MPI_Finalize.
void WaitFinder::finalize(const Moment& now) {
    World& world = worlds_[defs_.processes[lanes_[now.location].process].world];
    world.finalize.arrivals.push_back({now});
    if (world.finalize.arrivals.size() == world.members) close(world);
}

void WaitFinder::close(World& world) {
    const Arrival* last = last_needed(WaitKind::wait_at_finalize, world.finalize);
    for (const Arrival& member : world.finalize.arrivals) {
        offer(member.token, WaitKind::wait_at_finalize, *last);
        resolve(member.token);
    }
    world.finalize.arrivals.clear();
}

void WaitFinder::settle_due(std::uint64_t patience) {
    while (!queue_.empty()) {
        const Index token = queue_.front();
        Waiter& waiter = waiters_[token];
        horizon_ = waiter.leave;
        if (!waiter.is_settled && !settle(token, logged_ - waiter.stamp >= patience, 0)) return;
        queue_.pop_front();
        waiter.is_queued = false;
        if (waiter.unknowns == 0) waiters_.remove(token);
    }
}

// A latecomer's own waits come first, though they may be queued later. Wrong clocks can make a
// cycle.
bool WaitFinder::settle_until(Index location, Time time, bool is_overdue, int depth) {
    const Index& first = lanes_[location].first_unsettled;
    while (first != none && waiters_[first].leave <= time && !waiters_[first].is_being_settled &&
           depth < longest_chain_out_of_order) {
        if (!settle(first, is_overdue, depth + 1)) return false;
    }
    return true;
}

// The call is the first on its location that is unsettled. False if it has to be held longer.
bool WaitFinder::settle(Index token, bool is_overdue, int depth) {
    Waiter& waiter = waiters_[token];
    if (waiter.unknowns != 0 && !is_overdue) return false;
    const bool by_receiver =
        waiter.latest.location == none && waiter.receiver.arrival < waiter.leave;
    const Latecomer& latecomer = by_receiver ? waiter.receiver : waiter.latest;
    WaitState wait{
        {waiter.location, waiter.enter, std::clamp(latecomer.arrival, waiter.enter, waiter.leave)},
        by_receiver ? WaitKind::late_receiver : waiter.kind,
        waiter.path,
        latecomer.location,
        latecomer.path};
    if (wait.length() > 0) {
        waiter.is_being_settled = true;
        const bool is_ready = settle_until(wait.latecomer, wait.end, is_overdue, depth);
        waiter.is_being_settled = false;
        if (!is_ready) return false;
        history_.explain(wait, latecomer.arrival);
        if (waiter.group == none)
            history_.synchronise_pair(wait.location, wait.latecomer, wait.end);
        found_.log.append(wait);
        count(wait);
    }
    history_.settle(waiter.location, waiter.leave, wait.length());
    // All ranks have the same MPI_COMM_SELF, on which they meet nobody.
    if (waiter.group != none && defs_.communicators[waiter.group].members != none) {
        history_.synchronise_group(waiter.location, waiter.group,
                                   std::min(waiter.group_time, waiter.leave));
    }
    waiter.is_settled = true;
    lanes_[waiter.location].first_unsettled = waiter.next;
    return true;
}

void WaitFinder::count(const WaitState& wait) {
    const Selection& window = trace_.selection();
    const Span inside{wait.location, std::max(wait.begin, window.from),
                      std::min(wait.end, window.to)};
    if (inside.length() <= 0) return;
    WaitTotal& total =
        found_.totals[{wait.location, wait.path, static_cast<Index>(wait.kind), wait.latecomer}];
    total.waited += inside.length();
    ++total.count;
    total.longest.keep_longer(inside);
}

void WaitFinder::finish() {
    messages_.finish();
    collectives_.finish();
    for (auto& [communicator, world] : worlds_) close(world);
    settle_due(0);
    found_.log.finish();
    if (missed_ != 0) {
        trace_.note(fmt::format(
            "{} as MPI time, because the partner's record came more than a million events later",
            support::counted(missed_, "wait counts", "waits count")));
    }
    const auto is_eztraces = [](const Region& region) { return region.name == "EZTrace finalize"; };
    if (defs_.ranks > 1 && std::any_of(defs_.regions.begin(), defs_.regions.end(), is_eztraces)) {
        trace_.note("EZTrace's clocks may be offset from rank to rank, and waits off by as much");
    }
    if (early_receipts_ != 0) {
        trace_.note(
            fmt::format("the ranks' clocks disagree: {} up to {} before being sent, and waits may "
                        "be off by as much",
                        support::counted(early_receipts_, "message arrives", "messages arrive"),
                        support::human_duration(worst_earliness_)));
    }
    if (collectives_.mismatches() != 0) {
        trace_.note(
            fmt::format("the ranks disagree about {}; the trace has gaps, and waits in collectives "
                        "may be wrong",
                        support::counted(collectives_.mismatches(), "collective call")));
    }
}

}  // namespace trace_run::report
