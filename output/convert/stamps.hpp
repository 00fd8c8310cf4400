// Keeps a bounded sample of a rank's messages and collectives. What is kept depends only on tags
// and counts, so that both ends of a message keep it without knowing of each other.
#pragma once

#include <array>
#include <unordered_map>

#include "output/summary.hpp"

namespace trace_run::output {

struct Channel {
    std::uint32_t comm;
    std::uint32_t peer;
    std::uint32_t tag;
    bool is_send;

    bool operator==(const Channel&) const = default;

    struct Hash {
        std::size_t operator()(const Channel& channel) const noexcept {
            return ((std::uint64_t{channel.comm} << 40) ^ (std::uint64_t{channel.peer} << 20) ^
                    channel.tag) *
                       2 +
                   (channel.is_send ? 1 : 0);
        }
    };
};

class StampSampler {
public:
    explicit StampSampler(std::uint32_t job_size);

    // `time` is when a send began, or a receive ended.
    void add(const Channel& channel, std::uint32_t thread, Ticks time);
    void add(const CollectiveStamp& stamp);

    Stamps finish();

private:
    struct Count {
        std::uint64_t messages = 0;
        std::uint32_t thread = none;
        bool has_several_threads = false;
    };

    std::size_t capacity_;
    std::uint64_t message_bar_ = never;
    std::uint64_t collective_bar_ = never;
    std::unordered_map<Channel, Count, Channel::Hash> counts_;
    static constexpr unsigned recent_bits = 8;
    std::array<std::pair<const Channel, Count>*, 1U << recent_bits> recent_{};  // in `counts_`
    Stamps stamps_;
};

}  // namespace trace_run::output
