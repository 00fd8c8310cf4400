// Finds the wait states of a trace in one pass. A call that may have waited is held in a queue
// until its partners have been read, and then settled: counted, explained and logged.
#pragma once

#include <deque>

#include "report/analysis/collectives.hpp"
#include "report/analysis/history.hpp"
#include "report/analysis/messages.hpp"
#include "report/analysis/wait_scan.hpp"

namespace trace_run::report {

struct WaitTotal {
    Time waited = 0;
    std::uint64_t count = 0;
    Span longest;
};

struct Waits {
    // Within the selected times, of all ranks. By location, call path, kind and latecomer.
    FlatMap<4, WaitTotal> totals;
    // Every wait, whatever is selected.
    WaitLog log;
    // By the call path that a sample fell into, and its function.
    FlatMap<2, bool> sampled_codes;
};

class WaitFinder final : public Collector, MessageListener, CollectiveListener {
public:
    WaitFinder(Trace& trace, Waits& found, MessageListener* onlooker);

    [[nodiscard]] const Scan& scan() const override { return wait_scan; }
    void collect(Inbox& inbox) override;
    void finish();

private:
    struct Latecomer {
        Time arrival = -Selection::far;
        Index location = none;
        Index path = none;
    };
    struct Waiter {  // a call that may have waited
        Time enter = 0;
        Time leave = Selection::far;
        Index location = none;
        Index path = none;
        Latecomer latest;    // of those who came after it was entered
        Latecomer receiver;  // counts only if there is no other
        WaitKind kind = WaitKind::late_sender;
        bool is_settled = false;
        bool is_being_settled = false;
        bool is_queued = true;
        std::uint32_t unknowns = 0;  // partners that have not been read yet
        Index probe = none;          // the call that waited for this one's message before it
        Index next = none;           // on its location
        Index group = none;          // the communicator that it synchronised
        Time group_time = 0;
        std::uint64_t stamp = 0;  // the size of the history when it was left
    };
    struct LaneState {
        Index process = none;
        std::vector<std::pair<std::uint32_t, Index>> open;  // the depths of Waiters on the stack
        Index first_unsettled = none;
        Index last_unsettled = none;
        Index probe = none;  // whose message has not been received yet
    };
    struct World {
        Collective finalize;
        std::size_t members = 0;
    };

    void delivered(const Message& message) override;
    void taken(const Message& message) override;
    void unpaired(const Moment& moment) override;
    void gathered(const Collective& collective) override;

    void take(const step::Spent& spent, Index path);
    void take(const step::Told& told, Index path);
    void take(const step::Returned& call, Index path);
    void take(const step::Ended& lane);

    void log(Index location, History::Sort sort, Index code, Time end, Time amount);
    Index await(const Moment& now, std::uint32_t depth);
    void offer(Index token, WaitKind kind, const Moment& partner);
    void resolve(Index token);
    void finalize(const Moment& now);
    void close(World& world);
    void settle_due(std::uint64_t patience);
    bool settle(Index token, bool is_overdue, int depth);
    bool settle_until(Index location, Time time, bool is_overdue, int depth);
    void count(const WaitState& wait);

    Trace& trace_;
    const Definitions& defs_;
    Time lead_;
    Waits& found_;
    MessageListener* onlooker_;  // may be null
    MessageMatcher messages_;
    CollectiveMatcher collectives_;
    History history_;
    Pool<Waiter> waiters_;
    std::deque<Index> queue_;  // in the order in which their ends were read
    std::vector<LaneState> lanes_;
    std::unordered_map<Index, World> worlds_;
    std::uint64_t logged_ = 0;
    Time horizon_ = -Selection::far;
    std::uint64_t missed_ = 0;
    std::uint64_t early_receipts_ = 0;
    Time worst_earliness_ = 0;
};

}  // namespace trace_run::report
