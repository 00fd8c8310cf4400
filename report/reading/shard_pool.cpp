#include "report/reading/shard_pool.hpp"

#include <algorithm>

#include "crew/crew.hpp"

namespace trace_run::report {
namespace {

constexpr std::size_t parcels_ahead = 6;
constexpr std::size_t most_shards = 128;
// A scanner may keep a few hundred bytes for each location of the trace, read or not.
constexpr std::size_t most_shards_times_locations = 1'000'000;

// More than there are threads, so that none is left with nothing to do.
std::size_t shards_for(const Definitions& definitions) {
    const std::size_t affordable =
        most_shards_times_locations / std::max<std::size_t>(definitions.locations.size(), 1);
    return std::max<std::size_t>(
        std::min({2 * crew::threads() - 1, most_shards, affordable, Sources::most_at_once()}), 1);
}

}  // namespace

ShardPool::ShardPool(const TraceView& trace, const Plan& plan)
    : progress_("reading", declared_events(trace.definitions(), plan.locations)),
      setting_{trace, plan, progress_, is_cancelled_} {
    std::vector<std::vector<Index>> shares =
        divide(plan.locations, shards_for(trace.definitions()), trace.definitions());
    std::erase_if(shares, [](const std::vector<Index>& share) { return share.empty(); });
    setting_.shards = shares.size();
    for (std::vector<Index>& share : shares)
        slots_.emplace_back().shard = std::make_unique<Shard>(setting_, std::move(share));
    try {
        while (helpers_.size() < std::min(crew::threads() - 1, slots_.size()))
            helpers_.emplace_back([this] { help(); });
    } catch (const std::system_error&) {
        // Login nodes limit a user's threads; fewer will do.
    }
}

ShardPool::~ShardPool() {
    const std::lock_guard lock(mutex_);
    is_cancelled_ = true;
    has_room_.notify_all();
}

ShardPool::Slot* ShardPool::neediest() {
    Slot* found = nullptr;
    for (Slot& slot : slots_) {
        const std::size_t fewest = found == nullptr ? parcels_ahead : found->ready.size();
        if (!slot.is_busy && slot.shard && slot.ready.size() < fewest) found = &slot;
    }
    return found;
}

void ShardPool::fill(Slot& slot, std::unique_lock<std::mutex>& lock) {
    Parcel parcel;
    if (!spare_.empty()) {
        parcel = std::move(spare_.back());
        spare_.pop_back();
    }
    slot.is_busy = true;
    std::unique_ptr<Shard> shard = std::move(slot.shard);
    lock.unlock();
    parcel.clear();
    if (!shard->fill(parcel)) shard.reset();
    lock.lock();
    slot.shard = std::move(shard);
    slot.is_busy = false;
    if (!parcel.empty()) slot.ready.push_back(std::move(parcel));
    has_parcel_.notify_one();
}

void ShardPool::help() {
    std::unique_lock lock(mutex_);
    while (!is_cancelled_) {
        Slot* slot = neediest();
        slot != nullptr ? fill(*slot, lock) : has_room_.wait(lock);
    }
}

void ShardPool::fetch(std::size_t shard, Parcel& parcel) {
    std::unique_lock lock(mutex_);
    if (parcel.capacity() != 0) spare_.push_back(std::exchange(parcel, {}));
    Slot& wanted = slots_[shard];
    while (wanted.ready.empty()) {
        if (!wanted.is_busy && !wanted.shard) return;
        Slot* slot = wanted.is_busy ? neediest() : &wanted;
        slot != nullptr ? fill(*slot, lock) : has_parcel_.wait(lock);
        has_room_.notify_one();
    }
    parcel = std::move(wanted.ready.front());
    wanted.ready.pop_front();
    has_room_.notify_one();
}

}  // namespace trace_run::report
