#include "report/analysis/bookkeeper.hpp"

#include <map>

namespace trace_run::report {
namespace {

const Scan account_scan("accounts", std::type_identity<Accountant>{});

}  // namespace

Bookkeeper::Bookkeeper(const TraceView& trace, std::vector<Account>& accounts,
                       std::vector<DeviceAccount>& devices)
    : window_(trace.selection()), accounts_(accounts), devices_(devices) {
    const Definitions& defs = trace.definitions();
    accounts_.resize(defs.locations.size());
    device_of_.resize(defs.locations.size(), none);
    std::map<std::pair<Index, Index>, Index> known;
    for (Index location = 0; location < defs.locations.size(); ++location) {
        if (defs.locations[location].kind == Location::Kind::stream && trace.is_chosen(location))
            device_of_[location] =
                known.try_emplace(defs.device_of(location), known.size()).first->second;
    }
    devices_.resize(known.size());
    busy_.resize(known.size());
}

const Scan& Bookkeeper::scan() const { return account_scan; }

void Bookkeeper::collect(Inbox& inbox) {
    const auto [location, is_account] = inbox.take<AccountHeading>();
    if (!is_account) return follow(device_of_[location], inbox.take<StreamChange>());
    Account& account = accounts_[location];
    static_cast<AccountFigures&>(account) = inbox.take<AccountFigures>();
    inbox.take_entries<Key<1>, PathAccount>([&](const Key<1>& key, const PathAccount& spent) {
        account.paths[{inbox.path(key[0])}] = spent;
    });
    inbox.take_entries<Key<1>, Time>(
        [&](const Key<1>& key, Time sampled) { account.sampled[key] = sampled; });
    inbox.take_entries<Key<2>, Time>(
        [&](const Key<2>& key, Time sampled) { account.sampled_lines[key] = sampled; });
}

void Bookkeeper::follow(Index device, const StreamChange& change) {
    StreamChange& busy = busy_[device];
    const Time passed = window_.overlap(std::exchange(busy.time, change.time), change.time);
    if (busy.kernels > 0) {
        devices_[device].kernels += passed;
    } else if (busy.copies > 0) {
        devices_[device].copies += passed;
    }
    busy.kernels += change.kernels;
    busy.copies += change.copies;
}

}  // namespace trace_run::report
