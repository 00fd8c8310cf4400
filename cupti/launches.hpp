// What a launching call knew and CUPTI's record of its work does not, kept until that arrives.
#pragma once

#include <mutex>

#include "cupti/module.hpp"
#include "preload/pages.hpp"

namespace trace_run::cupti {

struct Launch {
    // A value of `recorded_as`: tracing was paused, and so the work is left out whenever it runs.
    static constexpr std::uint32_t in_pause = ~std::uint32_t{0};

    std::uint32_t correlation;                // as the work's record has it
    std::uint32_t recorded_as;                // that of the outer call, which the trace shows
    journal::event::CopyAddresses addresses;  // zeros unless it copies
};

// Of a fixed size: the oldest entries make way, since some calls never yield a record.
class Launches {
public:
    void add(const Launch& launch) {
        const std::lock_guard guard(lock_);
        if (sets_ == nullptr) sets_ = preload::map_array<Set>(std::size_t{1} << set_bits);
        if (sets_ == nullptr) return;
        Set& set = set_of(launch.correlation);
        set.ways[set.added++ % set.ways.size()] = launch;
    }

    // One that changes nothing if there is no entry.
    Launch find(std::uint32_t correlation) {
        if (sets_ != nullptr && correlation != 0) [[unlikely]] {
            const std::lock_guard guard(lock_);
            const Set& set = set_of(correlation);
            for (std::size_t age = 1; age <= set.ways.size(); ++age) {
                const Launch& launch = set.ways[(set.added - age) % set.ways.size()];
                if (launch.correlation == correlation) return launch;
            }
        }
        return {correlation, correlation};
    }

private:
    static constexpr unsigned set_bits = 14;

    struct Set {
        std::size_t added;
        std::array<Launch, 8> ways;
    };

    Set& set_of(std::uint32_t correlation) { return sets_[preload::spread(correlation, set_bits)]; }

    Lock lock_;
    std::atomic<Set*> sets_{nullptr};
};

inline constinit Launches launches;

}  // namespace trace_run::cupti
