#include "report/analysis/wait_scan.hpp"

#include "report/analysis/moment.hpp"
#include "report/analysis/sampled_functions.hpp"
#include "report/reading/flat_map.hpp"

namespace trace_run::report {
namespace {

class WaitScanner final : public Scanner {
public:
    explicit WaitScanner(TraceView& trace)
        : defs_(trace.definitions()), functions_(defs_), lanes_(defs_.locations.size()) {}

    void begin(const Lane& lane) override {
        lanes_[lane.location] = std::make_unique<LaneState>(LaneState{lane.now, lane.now});
    }

    void end(const Lane& lane) override {
        lanes_[lane.location].reset();
        outbox.put(step::Ended{.location = lane.location});
    }

    void enter(const Lane& lane, const Call& call) override {
        LaneState& state = *lanes_[lane.location];
        const Time amount = lane.now - std::exchange(state.counted, lane.now);
        if (!defs_.regions[call.region].is_mpi) return state.add({lane.outer_path(), none}, amount);
        pass_on(lane, state, lane.now);
        put_spent(lane, {lane.outer_path(), none}, lane.now, amount);
    }

    void leave(const Lane& lane, const Call& call) override {
        LaneState& state = *lanes_[lane.location];
        Time amount = lane.now - std::exchange(state.counted, lane.now);
        if (call.is_folded() && amount > call.time_in_calls) {
            state.add({lane.outer_path(), none}, amount - call.time_in_calls);
            amount = call.time_in_calls;
        }
        const Region& region = defs_.regions[call.region];
        if (!region.is_mpi) return state.add({call.path, none}, amount);
        pass_on(lane, state, lane.now);
        outbox.put(step::Returned{step::Sort::returned, region.is_probe, region.starts_mpi,
                                  region.ends_mpi, lane.location, call.path, depth_of(lane),
                                  call.enter, lane.now, amount});
    }

    void record(const Lane& lane, const Event& event) override {
        switch (event.kind) {
            case Kind::send:
            case Kind::send_complete:
            case Kind::receive:
            case Kind::receive_posted:
            case Kind::request_cancelled:
            case Kind::collective_end: return tell(lane, event);
            case Kind::sample:
                if (lane.is_in_own_code(defs_)) {
                    lanes_[lane.location]->add({lane.path(), functions_[event.ref]},
                                               static_cast<Time>(event.amount));
                }
                return;
            default: return;
        }
    }

private:
    struct LaneState {
        Time counted = 0;       // up to here
        Time passed_on = 0;     // likewise
        FlatMap<2, Time> sums;  // by call path and sampled function
        std::vector<Index> nonzero;

        void add(const Key<2>& key, Time amount) {
            if (amount == 0) return;
            const Index index = sums.index_of(key);
            Time& sum = sums.at(index).second;
            if (sum == 0) nonzero.push_back(index);
            sum += amount;
        }
    };

    static std::uint32_t depth_of(const Lane& lane) {
        return static_cast<std::uint32_t>(lane.stack.size());
    }

    void put_spent(const Lane& lane, const Key<2>& key, Time end, Time amount) {
        if (amount != 0)
            outbox.put(step::Spent{step::Sort::spent, lane.location, key[0], key[1], end, amount});
    }

    void pass_on(const Lane& lane, LaneState& state, Time end) {
        state.passed_on = std::max(state.passed_on, end);
        for (const Index index : state.nonzero) {
            auto& [key, sum] = state.sums.at(index);
            put_spent(lane, key, state.passed_on, std::exchange(sum, 0));
        }
        state.nonzero.clear();
    }

    void tell(const Lane& lane, const Event& event) {
        const Region* region =
            lane.stack.empty() ? nullptr : &defs_.regions[lane.stack.back().region];
        const Moment now = Moment::of(lane, none);
        const bool is_in_mpi = region != nullptr && region->is_mpi;
        if (!is_in_mpi) pass_on(lane, *lanes_[lane.location], now.enter);
        outbox.put(step::Told{step::Sort::told, event.kind, event.detail,
                              is_in_mpi && region->waits_for_ranks, lane.location, now.path,
                              depth_of(lane), event.ref, event.peer, event.tag, now.time, now.enter,
                              std::max(event.amount, event.extra), event.id});
    }

    const Definitions& defs_;
    SampledFunctions functions_;
    std::vector<std::unique_ptr<LaneState>> lanes_;
};

}  // namespace

const Scan wait_scan("waits", std::type_identity<WaitScanner>{});

}  // namespace trace_run::report
