#include "report/analysis/traffic.hpp"

#include <bit>

namespace trace_run::report {
namespace {

class TrafficScanner final : public Scanner {
public:
    explicit TrafficScanner(TraceView& trace)
        : selection_(trace.selection()), processes_(selection_.processes.size()) {}

    void record(const Lane& lane, const Event& event) override {
        if (event.kind != Kind::send || !selection_.contains(event.time) ||
            !selection_.processes[lane.process])
            return;
        std::unique_ptr<Traffic>& own = processes_[lane.process];
        if (!own) own = std::make_unique<Traffic>();
        own->by_partners[{lane.process, event.peer}].add({1, event.amount});
        own->by_size[{static_cast<Index>(std::bit_width(event.amount)), lane.path()}].add(
            {1, event.amount});
    }

    void finish(Index process) override {
        if (const std::unique_ptr<Traffic> own = std::move(processes_[process])) {
            outbox.put_entries(own->by_partners);
            outbox.put_entries(own->by_size);
        }
    }

private:
    const Selection& selection_;
    std::vector<std::unique_ptr<Traffic>> processes_;
};

const Scan traffic_scan("traffic", std::type_identity<TrafficScanner>{});

}  // namespace

const Scan& Traffic::scan() const { return traffic_scan; }

void Traffic::collect(Inbox& inbox) {
    inbox.take_entries<Key<2>, Volume>(
        [&](const Key<2>& key, const Volume& volume) { by_partners[key].add(volume); });
    inbox.take_entries<Key<2>, Volume>([&](const Key<2>& key, const Volume& volume) {
        by_size[{key[0], inbox.path(key[1])}].add(volume);
    });
}

}  // namespace trace_run::report
