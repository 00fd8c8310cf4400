#include "report/analysis/messages.hpp"

#include <fmt/core.h>

#include "support/units.hpp"

namespace trace_run::report {
namespace {

constexpr std::size_t most_messages_in_flight = std::size_t{1} << 19;
// Tags and request ids may never repeat, so the tables are swept of those that are done with.
constexpr std::size_t slack_before_sweep = 512;

Key<3> request_key(Index process, const Event& event) {
    return {process, static_cast<Index>(event.id >> 32), static_cast<Index>(event.id)};
}

}  // namespace

MessageMatcher::MessageMatcher(Trace& trace, MessageListener& listener)
    : trace_(trace),
      defs_(trace.definitions()),
      listener_(listener),
      entry_limit_(most_messages_in_flight) {}

void MessageMatcher::record(const Moment& now, Index process, const Event& event) {
    switch (event.kind) {
        case Kind::send: {
            const Index index = join(process, event, Side::send, now);
            if (event.detail == 0) return end(index, Side::send, now);
            return open_request(process, event, {index, Side::send});
        }
        case Kind::receive_posted: {
            if (event.peer != none) {
                return open_request(process, event,
                                    {join(process, event, Side::receive, now), Side::receive});
            }
            // Its envelope is not known yet, so it takes its place in a channel when it completes.
            const Index waiting = entries_.add();
            entries_[waiting].receive_start = now;
            entries_[waiting].receive_is_open = true;
            return open_request(process, event, {waiting, Side::receive});
        }
        case Kind::receive: return receive(process, event, now);
        case Kind::send_complete: {
            const Request request = take_request(process, event);
            if (request.entry != none && request.side == Side::send)
                return end(request.entry, Side::send, now);
            drop(request);
            return listener_.unpaired(now);
        }
        case Kind::request_cancelled: return cancel(take_request(process, event));
        default: return;
    }
}

void MessageMatcher::receive(Index process, const Event& event, const Moment& now) {
    const Request request = event.detail == 0 ? Request{} : take_request(process, event);
    Moment start = now;
    if (request.entry != none && request.side == Side::receive) {
        const Entry& entry = entries_[request.entry];
        if (entry.is_queued || entry.is_abandoned || entry.send_start.is_known()) {
            return end(request.entry, Side::receive, now);
        }
        start = entry.receive_start;
    }
    drop(request);
    end(join(process, event, Side::receive, start), Side::receive, now);
}

// Gives the message that this start belongs to, with that side open.
Index MessageMatcher::join(Index process, const Event& event, Side side, const Moment& start) {
    make_room();
    const bool sends = side == Side::send;
    const Index own = defs_.processes[process].main_thread;
    const Key<4> key{event.ref, sends ? own : event.peer, sends ? event.peer : own, event.tag};
    Channel& channel = channels_[key];
    const bool is_awaited =
        channel.side != side && (channel.first != none || channel.abandoned != 0);

    Index index = channel.first;
    if (is_awaited && channel.abandoned == 0) {
        channel.first = entries_[index].next;
        entries_[index].is_queued = false;
    } else {
        index = entries_.add();
        const bool has_partner = event.peer != none && defs_.locations[event.peer].has_events;
        if (is_awaited || !has_partner) {
            channel.abandoned -= is_awaited ? 1 : 0;
            entries_[index].is_abandoned = true;
            ++unpaired_;
        } else {
            (channel.first == none ? channel.first : entries_[channel.last].next) = index;
            channel.last = index;
            channel.side = side;
            entries_[index].channel = key;
            entries_[index].is_queued = true;
        }
    }

    Entry& entry = entries_[index];
    if (sends) {
        entry.send_start = start;
        entry.send_is_open = true;
        entry.communicator = event.ref;
        entry.tag = event.tag;
        entry.bytes = event.amount;
        if (entry.receive_end.is_known()) listener_.delivered(entry);
    } else {
        entry.receive_start = start;
        entry.receive_is_open = true;
        if (entry.send_end.is_known()) listener_.taken(entry);
    }
    return index;
}

void MessageMatcher::end(Index index, Side side, const Moment& now) {
    Entry& entry = entries_[index];
    if (side == Side::send) {
        entry.send_end = now;
        entry.send_is_open = false;
        if (entry.receive_start.is_known()) listener_.taken(entry);
    } else {
        entry.receive_end = now;
        entry.receive_is_open = false;
        if (entry.send_start.is_known()) listener_.delivered(entry);
    }
    if (entry.is_abandoned) listener_.unpaired(now);
    release_if_done(index);
}

void MessageMatcher::open_request(Index process, const Event& event, Request request) {
    if (requests_.size() > request_limit_) {
        requests_.erase_if([](const Request& each) { return each.entry == none; });
        request_limit_ = 2 * requests_.size() + slack_before_sweep;
    }
    drop(std::exchange(requests_[request_key(process, event)], request));
}

MessageMatcher::Request MessageMatcher::take_request(Index process, const Event& event) {
    Request* request = requests_.find(request_key(process, event));
    return request == nullptr ? Request{} : std::exchange(*request, {});
}

// The request's end will not be seen, but its message still travels.
void MessageMatcher::drop(Request request) {
    if (request.entry == none) return;
    Entry& entry = entries_[request.entry];
    (request.side == Side::send ? entry.send_is_open : entry.receive_is_open) = false;
    release_if_done(request.entry);
}

// A cancelled receive has no envelope, and so is in no channel. A cancelled send is still queued.
void MessageMatcher::cancel(Request request) {
    if (request.entry == none || !entries_[request.entry].is_queued) return drop(request);
    Channel& channel = *channels_.find(entries_[request.entry].channel);
    Index before = none;
    for (Index at = channel.first; at != request.entry; at = entries_[at].next) before = at;
    (before == none ? channel.first : entries_[before].next) = entries_[request.entry].next;
    if (channel.last == request.entry) channel.last = before;
    entries_[request.entry].is_queued = false;
    drop(request);
}

void MessageMatcher::release_if_done(Index index) {
    const Entry& entry = entries_[index];
    if (!entry.is_queued && !entry.send_is_open && !entry.receive_is_open) entries_.remove(index);
}

void MessageMatcher::abandon(Channel& channel) {
    while (channel.first != none) {
        const Index index = channel.first;
        Entry& entry = entries_[index];
        channel.first = entry.next;
        entry.is_queued = false;
        entry.is_abandoned = true;
        const Moment& done = channel.side == Side::send ? entry.send_end : entry.receive_end;
        if (done.is_known()) listener_.unpaired(done);
        release_if_done(index);
        ++channel.abandoned;
        ++unpaired_;
    }
}

void MessageMatcher::make_room() {
    if (entries_.size() > entry_limit_) {
        // Score-P records no end for a send whose request was freed.
        for (Index index = 0; index < requests_.size(); ++index) {
            Request& request = requests_.at(index).second;
            if (request.side == Side::send) drop(std::exchange(request, {}));
        }
        if (entries_.size() > most_messages_in_flight / 2) {
            overflowed_ = true;
            for (Index index = 0; index < channels_.size(); ++index)
                abandon(channels_.at(index).second);
        }
        entry_limit_ = entries_.size() + most_messages_in_flight;
    }
    if (channels_.size() > channel_limit_) {
        channels_.erase_if(
            [](const Channel& each) { return each.first == none && each.abandoned == 0; });
        channel_limit_ = 2 * channels_.size() + 128 * slack_before_sweep;
    }
}

void MessageMatcher::finish() {
    for (Index index = 0; index < channels_.size(); ++index) abandon(channels_.at(index).second);
    if (overflowed_) {
        trace_.note(
            fmt::format("more than {} messages were in flight at once, which is the limit; {} were "
                        "left unpaired",
                        support::human_count(most_messages_in_flight),
                        support::counted(unpaired_, "send or receive", "sends and receives")));
    } else if (unpaired_ != 0) {
        trace_.note(fmt::format(
            "{} no partner in the trace; any waiting for those counts as MPI time",
            support::counted(unpaired_, "send or receive has", "sends or receives have")));
    }
}

}  // namespace trace_run::report
