#include "output/convert/stamps.hpp"

#include <algorithm>

namespace trace_run::output {
namespace {

// The merge of a job on several nodes holds about this many stamps of each kind.
constexpr std::size_t stamps_per_job = std::size_t{1} << 21;
constexpr std::size_t fewest_stamps = 256;
constexpr std::size_t most_stamps = std::size_t{1} << 15;
constexpr std::size_t most_channels = std::size_t{1} << 15;

// Spread evenly, and 0 for the first, which is thus always kept.
std::uint64_t lot_of(std::uint64_t ordinal, std::uint32_t tag) {
    std::uint64_t lot = (ordinal + (std::uint64_t{tag} << 32)) * 0x9e3779b97f4a7c15;
    lot ^= lot >> 29;
    return lot * 0xbf58476d1ce4e5b9;
}
std::uint64_t lot_of(const MessageStamp& stamp) { return lot_of(stamp.ordinal, stamp.tag); }
std::uint64_t lot_of(const CollectiveStamp& stamp) { return lot_of(stamp.ordinal, 0); }

template <class Stamp>
void offer(std::vector<Stamp>& kept, const Stamp& stamp, std::uint64_t& bar, std::size_t capacity) {
    if (lot_of(stamp) > bar) return;
    if (kept.size() >= capacity && bar != 0) {
        bar /= 2;
        std::erase_if(kept, [&](const Stamp& other) { return lot_of(other) > bar; });
    }
    if (kept.size() < capacity) kept.push_back(stamp);
}

}  // namespace

StampSampler::StampSampler(std::uint32_t job_size)
    : capacity_(std::clamp(stamps_per_job / std::max(job_size, 1U), fewest_stamps, most_stamps)) {}

void StampSampler::add(const Channel& channel, std::uint32_t thread, Ticks time) {
    auto*& found = recent_[Channel::Hash()(channel) * 0x9e3779b97f4a7c15 >> (64 - recent_bits)];
    if (found == nullptr || found->first != channel) [[unlikely]] {
        if (counts_.size() == most_channels && !counts_.contains(channel)) return;
        found = &*counts_.try_emplace(channel, Count{.thread = thread}).first;
    }
    Count& count = found->second;
    count.has_several_threads |= count.thread != thread;
    const MessageStamp stamp{channel.comm,    channel.peer,     channel.tag,
                             channel.is_send, count.messages++, time};
    offer(stamps_.messages, stamp, message_bar_, capacity_);
}

void StampSampler::add(const CollectiveStamp& stamp) {
    offer(stamps_.collectives, stamp, collective_bar_, capacity_);
}

// Threads are not converted in the order of time, so their counts on a shared channel mean nothing.
Stamps StampSampler::finish() {
    std::erase_if(stamps_.messages, [&](const MessageStamp& stamp) {
        return counts_.at({stamp.comm, stamp.peer, stamp.tag, stamp.is_send}).has_several_threads;
    });
    return std::move(stamps_);
}

}  // namespace trace_run::output
