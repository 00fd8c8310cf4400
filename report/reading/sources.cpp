#include "report/reading/sources.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/resources.hpp"

namespace trace_run::report {
namespace {

constexpr std::uint64_t bytes_for_chunks = std::uint64_t{160} << 20;
constexpr std::size_t events_in_all_blocks = std::size_t{1} << 19;
constexpr std::size_t fewest_bytes_in_memory = std::size_t{256} << 10;
// The spool, the file that is being copied, and one that is being checked.
constexpr std::size_t descriptors_to_copy = 3;

// Adding one turns `none` into a short number.
void put_event(Block& block, const Event& event, Time previous) {
    block.put(event.time - previous, static_cast<unsigned>(event.kind), event.ref + 1U);
    block.put(event.attributes << 8 | event.detail, event.peer + 1U, event.tag + 1U, event.amount,
              event.extra, event.id);
}

void take_event(Block& block, Time previous, Event& event) {
    event.time = previous + block.take<Time>();
    event.kind = block.take<Kind>();
    event.ref = block.take<Index>() - 1;
    const auto small = block.take();
    event.detail = static_cast<std::uint8_t>(small);
    event.attributes = static_cast<std::uint16_t>(small >> 8);
    event.peer = block.take<Index>() - 1;
    event.tag = block.take<std::uint32_t>() - 1;
    event.amount = block.take();
    event.extra = block.take();
    event.id = block.take();
}

class Copy final : public EventSource {
public:
    // It ends where the spool does now.
    Copy(const Spool& spool, Spool::Position begin, std::string failure)
        : spool_(spool), position_(begin), end_(spool.end()), failure_(std::move(failure)) {}

    std::span<const Event> next() override {
        thread_local Block block;
        events_.clear();
        if (position_ == end_ && !failure_.empty()) throw support::Error("{}", failure_);
        if (position_ == end_) return {};
        for (spool_.read_next(position_, block); !block.exhausted();) {
            take_event(block, time_, events_.emplace_back());
            time_ = events_.back().time;
        }
        return events_;
    }

private:
    const Spool& spool_;
    Spool::Position position_;
    Spool::Position end_;
    std::string failure_;  // at its end
    Time time_ = 0;
    std::vector<Event> events_;
};

// Half of the descriptors are left for MPI, and for whatever else the process has open.
std::size_t spare_descriptors() {
    constexpr std::size_t for_others = 16;
    return (std::max(support::most_open_files(), for_others) - for_others) / 2;
}

}  // namespace

std::uint64_t declared_events(const Definitions& definitions, std::span<const Index> locations) {
    std::uint64_t events = 0;
    for (const Index location : locations)
        events += definitions.locations[location].declared_events;
    return events;
}

Sources::Sources(const Archive& archive, std::size_t sharers)
    : files_(archive),
      sharers_(sharers),
      spool_(std::max(Spool::usual_bytes_in_memory / sharers, fewest_bytes_in_memory)) {}

std::size_t Sources::most_at_once() { return spare_descriptors() / descriptors_to_copy; }

void Sources::expect(std::span<const Index> locations) {
    const Archive& archive = files_.archive();
    const std::size_t descriptors = spare_descriptors() / sharers_;
    const std::size_t in_place =
        std::min<std::uint64_t>(descriptors - std::min(descriptors, descriptors_to_copy),
                                bytes_for_chunks / (2 * archive.chunk_bytes) / sharers_);
    if (locations.size() <= in_place) return;
    std::vector<Index> by_size(locations.begin(), locations.end());
    std::stable_sort(by_size.begin(), by_size.end(), [&](Index one, Index other) {
        const std::vector<Location>& all = archive.definitions.locations;
        return all[one].declared_events < all[other].declared_events;
    });
    // Among very many locations, the largest few are not worth their memory.
    const auto largest = std::span(by_size).last(in_place);
    if (4 * declared_events(archive.definitions, largest) >=
        declared_events(archive.definitions, locations))
        by_size.resize(by_size.size() - in_place);
    to_copy_ = {by_size.begin(), by_size.end()};
    events_in_block_ =
        std::clamp<std::size_t>(events_in_all_blocks / sharers_ / locations.size(), 16, 512);
}

std::unique_ptr<EventSource> Sources::open(Index location) {
    std::unique_ptr<EventSource> source = decode_events(files_, location);
    return source && to_copy_.contains(location) ? copy(*source) : std::move(source);
}

std::unique_ptr<EventSource> Sources::copy(EventSource& source) {
    const Spool::Position begin = spool_.end();
    std::string failure;
    const auto next_batch = [&]() -> std::span<const Event> {
        try {
            return source.next();
        } catch (const support::Error& error) {
            failure = error.what();
            return {};
        }
    };
    Block block;
    std::size_t count = 0;
    Time time = 0;
    for (auto batch = next_batch(); !batch.empty(); batch = next_batch()) {
        for (const Event& event : batch) {
            if (count++ >= events_in_block_ && event.kind != Kind::attribute) {
                spool_.append(block);
                count = 1;
            }
            put_event(block, event, time);
            time = event.time;
        }
    }
    if (count != 0) spool_.append(block);
    return std::make_unique<Copy>(spool_, begin, failure);
}

}  // namespace trace_run::report
