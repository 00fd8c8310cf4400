#include "interpose/mpi/skipped.hpp"

#include "preload/process.hpp"

namespace trace_run::mpi {
namespace {

// The entry with this key, or else the first free one; null if neither is near.
SkipCount* entry_for(std::uint64_t key) {
    constexpr std::size_t longest_search = 32;
    for (std::size_t step = 0; step < longest_search; ++step) {
        SkipCount& count =
            skip_counts[(preload::spread(key, skip_count_bits) + step) % skip_counts.size()];
        const std::uint64_t owner = std::atomic_ref(count.key).load(std::memory_order_relaxed);
        if (owner == key || owner == 0) return &count;
    }
    return nullptr;
}

SkipCount* find(const Channel& channel) {
    SkipCount* count = entry_for(key_of(channel));
    return count != nullptr && count->key == key_of(channel) ? count : nullptr;
}

}  // namespace

SkipCount* claim_skip_count(std::uint64_t key) {
    has_skipped = true;
    while (SkipCount* count = entry_for(key)) {
        std::uint64_t owner = 0;
        if (std::atomic_ref(count->key).compare_exchange_strong(owner, key) || owner == key)
            return count;
    }
    static constinit std::atomic<bool> has_said{false};
    if (!has_said.exchange(true)) {
        preload::leave_note(
            "the messages that were not recorded had too many different peers and tags to be "
            "counted, so some of the later ones may be paired wrongly");
    }
    return nullptr;
}

void skip_unless_over(const Channel& channel, bool is_paused_call) {
    if (preload::window_is_ahead() || (is_paused_call && preload::gate.events))
        skip_message(channel);
}

void add_skipped(preload::Thread& thread, const Channel& channel, std::uint64_t request) {
    SkipCount* count = find(channel);
    if (count == nullptr || count->messages <= 0) return;
    if (request != 0 && request < count->first_request) return;
    const auto skipped = static_cast<std::uint64_t>(std::atomic_ref(count->messages).exchange(0));
    thread.write(
        journal::event::Skipped{channel.comm, channel.peer, channel.tag, channel.is_send, skipped});
}

Request* adopt_skipped_receive(std::uintptr_t handle, const void* variable) {
    SkippedReceive& skipped = skipped_receive(handle);
    SkipCount* count = skipped.handle == handle ? find(skipped.channel) : nullptr;
    Request* request = count != nullptr ? requests.make(handle) : nullptr;
    if (request == nullptr) return nullptr;
    skipped.handle = 0;
    --std::atomic_ref(count->messages);
    *request = {.handle = handle,
                .variable = variable,
                .kind = Request::Kind::receive,
                .active = true,
                .object = skipped.channel.comm,
                .peer = static_cast<std::int32_t>(skipped.channel.peer),
                .tag = static_cast<std::int32_t>(skipped.channel.tag)};
    return request;
}

}  // namespace trace_run::mpi
