// Gathers the members of each blocking collective while a trace is read in the order of time.
#pragma once

#include <deque>
#include <unordered_map>

#include "report/analysis/moment.hpp"
#include "report/reading/flat_map.hpp"

namespace trace_run::report {

struct Arrival : Moment {
    bool is_root = false;
    bool has_root = false;  // not so in the root's own group of an inter-communicator
    bool has_payload = false;
};

struct Collective {
    Index communicator = none;
    std::uint8_t operation = 0;  // OTF2_CollectiveOp
    std::vector<Arrival> arrivals;
};

class CollectiveListener {
public:
    virtual ~CollectiveListener() = default;

    // With all members that the trace has. Every arrival is given once.
    virtual void gathered(const Collective& collective) = 0;
};

class CollectiveMatcher {
public:
    CollectiveMatcher(const Definitions& definitions, CollectiveListener& listener);

    // Takes a collective_end.
    void record(const Moment& now, Index process, const Event& event);
    // The process takes part in no more.
    void leave_out(Index process);
    void finish();

    // Collectives whose members named different operations: the trace is not sound.
    [[nodiscard]] std::uint64_t mismatches() const { return mismatches_; }

private:
    struct Series {  // of one communicator
        std::size_t members = 0;
        std::vector<std::uint64_t>
            departures;           // the ordinals from which members are missing; sorted
        std::uint64_t first = 0;  // the ordinal of open.front()
        std::deque<Collective> open;
    };

    Series& series_of(Index communicator, std::uint64_t ordinal);
    void close_complete(Series& series);
    void close_first(Series& series);

    const Definitions& defs_;
    CollectiveListener& listener_;
    std::unordered_map<Index, Series> series_;
    FlatMap<2, std::uint64_t> ordinals_;           // by communicator and process
    std::vector<std::vector<Index>> memberships_;  // of each process
    std::vector<bool> is_left_out_;
    std::vector<Arrival> spare_;
    std::size_t arrivals_held_ = 0;
    std::uint64_t mismatches_ = 0;
};

}  // namespace trace_run::report
