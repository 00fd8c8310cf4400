// Collects the accounts of all locations, and keeps those of the GPUs, which processes share.
#pragma once

#include "report/analysis/accounts.hpp"

namespace trace_run::report {

// Needs the streams' events in the order of time.
class Bookkeeper final : public Collector {
public:
    Bookkeeper(const TraceView& trace, std::vector<Account>& accounts,
               std::vector<DeviceAccount>& devices);

    [[nodiscard]] const Scan& scan() const override;
    void collect(Inbox& inbox) override;

private:
    void follow(Index device, const StreamChange& change);

    const Selection& window_;
    std::vector<Account>& accounts_;
    std::vector<DeviceAccount>& devices_;
    std::vector<Index> device_of_;    // each location
    std::vector<StreamChange> busy_;  // of each device: the sum of its changes, and the last's time
};

}  // namespace trace_run::report
