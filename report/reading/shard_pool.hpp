// The shards of this process, and the threads that keep them a few parcels ahead. The thread that
// takes the parcels helps whenever it would have to wait.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "report/reading/shard.hpp"

namespace trace_run::report {

class ShardPool {
public:
    ShardPool(const TraceView& trace, const Plan& plan);
    ~ShardPool();
    ShardPool(const ShardPool&) = delete;
    ShardPool& operator=(const ShardPool&) = delete;

    [[nodiscard]] std::size_t size() const { return slots_.size(); }

    // A FrameMerger::Fetch.
    void fetch(std::size_t shard, Parcel& parcel);

private:
    struct Slot {
        std::unique_ptr<Shard> shard;  // null after its last parcel
        std::deque<Parcel> ready;
        bool is_busy = false;
    };

    Slot* neediest();
    void fill(Slot& slot, std::unique_lock<std::mutex>& lock);
    void help();

    support::Progress progress_;
    std::atomic<bool> is_cancelled_ = false;
    Shard::Setting setting_;
    std::deque<Slot> slots_;
    std::vector<Parcel> spare_;
    std::mutex mutex_;
    std::condition_variable has_room_;
    std::condition_variable has_parcel_;
    std::vector<std::jthread> helpers_;
};

}  // namespace trace_run::report
