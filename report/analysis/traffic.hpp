// Point-to-point messages, as their senders recorded them.
#pragma once

#include "report/reading/flat_map.hpp"
#include "report/reading/scan.hpp"

namespace trace_run::report {

struct Volume {
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;

    void add(const Volume& other) {
        messages += other.messages;
        bytes += other.bytes;
    }
};

// Of the chosen processes, within the selected times.
class Traffic final : public Collector {
public:
    [[nodiscard]] const Scan& scan() const override;
    void collect(Inbox& inbox) override;

    FlatMap<2, Volume> by_partners;  // the sending process, and the receiving location
    FlatMap<2, Volume> by_size;      // the bits of the size, and the call path
};

}  // namespace trace_run::report
