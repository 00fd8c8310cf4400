// One pass over a trace, by the whole crew. Each process reads a stretch of the traced processes
// with its threads, and the leader gets all frames in their order.
#pragma once

#include "report/reading/shard_pool.hpp"

namespace trace_run::report {

class Pass {
public:
    Pass(const TraceView& trace, const Plan& plan);
    // Stops those who are still reading.
    ~Pass();
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;

    // Valid until the next call; null at the end. Throws Error in place of a failure's frame.
    const Frame* next();

private:
    void fetch(std::size_t stream, Parcel& parcel);

    const TraceView& trace_;
    Plan own_;
    std::vector<bool> is_reading_;  // of each of the other members
    std::optional<ShardPool> pool_;
    std::optional<FrameMerger> merger_;
};

}  // namespace trace_run::report
