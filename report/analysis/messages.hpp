// Pairs sends with receives while a trace is read in the order of time. As in MPI, the messages of
// one communicator, sender, receiver and tag pair in the order in which both sides posted them.
#pragma once

#include "report/analysis/moment.hpp"
#include "report/analysis/pool.hpp"
#include "report/reading/flat_map.hpp"
#include "report/reading/trace.hpp"

namespace trace_run::report {

// In a blocking call, a side's start and its end are the same record.
struct Message {
    Moment send_start;
    Moment send_end;
    Moment receive_start;
    Moment receive_end;
    Index communicator = none;
    std::uint32_t tag = 0;
    std::uint64_t bytes = 0;
};

// Every send_end and every receive_end reaches exactly one of these.
class MessageListener {
public:
    virtual ~MessageListener() = default;

    virtual void delivered(const Message& message) = 0;  // has send_start and receive_end
    virtual void taken(const Message&) {}                // has receive_start and send_end
    virtual void unpaired(const Moment&) {}              // its other side is not in the trace
};

class MessageMatcher {
public:
    MessageMatcher(Trace& trace, MessageListener& listener);

    static bool is_end(const Event& event) {
        return event.kind == Kind::receive || event.kind == Kind::send_complete ||
               (event.kind == Kind::send && event.detail == 0);
    }

    // Takes any event.
    void record(const Moment& now, Index process, const Event& event);
    void record(const Lane& lane, const Event& event) {
        record(Moment::of(lane, none), lane.process, event);
    }
    // After the last event. Leaves a note on the trace if messages had no partner.
    void finish();

private:
    enum class Side : std::uint8_t { send, receive };
    struct Entry : Message {
        Key<4> channel{};
        Index next = none;  // in that channel
        bool is_queued = false;
        bool is_abandoned = false;  // will never have its other side
        bool send_is_open = false;
        bool receive_is_open = false;
    };
    struct Channel {  // the messages that have only one side yet
        Index first = none;
        Index last = none;
        Side side = Side::send;
        std::uint64_t abandoned = 0;  // so many came before `first`
    };
    struct Request {
        Index entry = none;
        Side side = Side::send;
    };

    Index join(Index process, const Event& event, Side side, const Moment& start);
    void open_request(Index process, const Event& event, Request request);
    Request take_request(Index process, const Event& event);
    void receive(Index process, const Event& event, const Moment& now);
    void end(Index index, Side side, const Moment& now);
    void drop(Request request);
    void cancel(Request request);
    void abandon(Channel& channel);
    void release_if_done(Index index);
    void make_room();

    Trace& trace_;
    const Definitions& defs_;
    MessageListener& listener_;
    Pool<Entry> entries_;
    FlatMap<4, Channel> channels_;  // by communicator, sender, receiver and tag
    FlatMap<3, Request> requests_;  // by process and id
    std::size_t channel_limit_ = 0;
    std::size_t request_limit_ = 0;
    std::size_t entry_limit_;
    std::uint64_t unpaired_ = 0;
    bool overflowed_ = false;
};

}  // namespace trace_run::report
