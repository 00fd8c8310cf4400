// What each location did lately, and when it last synchronised with whom: enough to say why one
// came later than another. Older parts are summed up by call path, so memory does not grow.
#pragma once

#include "report/analysis/wait_state.hpp"
#include "report/reading/flat_map.hpp"

namespace trace_run::report {

class History {
public:
    enum class Sort : std::uint8_t {
        sample,     // its code is not a call path, and it takes no time of its own
        time,       // anywhere but at the end of an MPI call
        mpi_call,   // ends there
        unsettled,  // the same, of a call that may yet turn out to have waited
    };

    explicit History(std::size_t locations) : lanes_(locations) {}

    // Appends `amount` of time that ends at `end`. No wait that is still to be settled ends its
    // call before `horizon`.
    void add(Index location, Sort sort, Index code, Time end, Time amount, Time horizon) {
        Log& log = lanes_[location];
        if (log.entries.size() >= log.limit) compact(log, horizon);
        log.entries.emplace_back() = {end, amount, 0, code, sort};
    }

    void forget(Index location);

    // Says how long the location's first unsettled call, which ends at `leave`, waited.
    void settle(Index location, Time leave, Time waited);

    // Fills in what the wait says about the time since the two last synchronised. Its spans are
    // valid until the next call. `arrival` is when the latecomer entered its call.
    void explain(WaitState& wait, Time arrival);

    void synchronise_pair(Index one, Index other, Time time);
    void synchronise_group(Index location, Index communicator, Time time);

private:
    struct Entry {
        Time end;
        Time busy;
        Time waited;
        Index code;
        Sort sort;
    };
    struct GroupMark {
        Index communicator;
        Time latest;
        Time previous;  // which members that are settled later still need
    };
    struct Log {
        std::vector<Entry> entries;
        std::size_t cursor = 0;  // near the time that was last asked about
        std::size_t limit = 0;
        FlatMap<1, Time> pair_marks;
        std::vector<GroupMark> group_marks;  // the latest last
    };

    class Sums {
    public:
        void add(Index code, Time amount) {
            if (code >= sums_.size()) sums_.resize(2 * (code + 1));
            if (sums_[code] == 0) codes_.push_back(code);
            sums_[code] += amount;
        }

        // Gives each that is not zero, and clears all.
        void drain(auto take) {
            for (const Index code : codes_) {
                if (sums_[code] != 0) take(code, std::exchange(sums_[code], 0));
            }
            codes_.clear();
        }

    private:
        std::vector<Time> sums_;
        std::vector<Index> codes_;
    };

    static std::size_t first_after(Log& log, Time time);
    [[nodiscard]] std::optional<Time> last_synchronised(Index waiter, Index latecomer) const;
    Time sum(Log& log, std::optional<Time> since, Time until, int sign);
    void compact(Log& log, Time horizon);
    static std::vector<Time> edges_to_keep(const Log& log, std::size_t old);

    std::vector<Log> lanes_;
    Sums busy_;
    Sums sampled_;
    std::vector<Excess> delays_;
    std::vector<Excess> samples_;
    std::vector<Entry> compacted_;
};

}  // namespace trace_run::report
