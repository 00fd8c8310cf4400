// What one pass over a trace finds out. Blame and the critical path are worked out from its log of
// waits, without the trace.
#pragma once

#include "report/analysis/accounts.hpp"
#include "report/analysis/waits.hpp"

namespace trace_run::report {

struct Analysis {
    std::vector<Account> accounts;       // of each location, chosen or not
    std::vector<DeviceAccount> devices;  // that the chosen ranks use
    Waits waits;
    std::uint64_t events = 0;
};

// Those who share the pass, which is over all processes.
struct Company {
    Order order = Order::nearly_time;  // or time
    std::vector<Visitor*> visitors;
    std::vector<Collector*> collectors;
    MessageListener* onlooker = nullptr;  // is told of each message that is delivered
};

std::unique_ptr<Analysis> analyse(Trace& trace, Company company = {});

}  // namespace trace_run::report
