#include "output/convert/census.hpp"

#include "journal/codec.hpp"
#include "output/convert/dictionary.hpp"
#include "output/convert/stamps.hpp"
#include "output/stretches.hpp"

namespace trace_run::output {
namespace {

namespace event = journal::event;

class Counter {
public:
    Counter(const Dictionary& dictionary, const MpiObjects& surveyed) : dictionary_(dictionary) {
        for (const auto& [comm, peer, tag, sent, received] : surveyed.early_messages) {
            counts_[{comm, peer, tag, true}].next = sent;
            counts_[{comm, peer, tag, false}].next = received;
        }
    }

    void operator()(const event::Send& send) { message(send, true); }
    void operator()(const event::SendStart& send) { message(send, true); }
    void operator()(const event::Receive& receive) { message(receive, false); }
    void operator()(const event::ReceiveDone& receive) { message(receive, false); }
    void operator()(const event::Skipped& skipped) {
        count_of(skipped, skipped.is_send).next += skipped.count;
    }
    void operator()(const event::Collective& collective) {
        if (collective.request == 0)
            add(census_.collectives, dictionary_.comms[collective.comm], collective.ordinal);
    }
    void operator()(const event::CollectiveStart& start) {
        add(census_.collectives, dictionary_.comms[start.comm], start.ordinal);
    }
    void operator()(const event::WindowCollective& collective) {
        add(census_.window_collectives, dictionary_.windows[collective.window], collective.ordinal);
    }
    void operator()(const auto& /*other*/) {}

    Census finish() {
        for (auto& [channel, count] : counts_) {
            if (channel.comm == none) continue;
            census_.channels.push_back({channel.comm, channel.peer, channel.tag, channel.is_send,
                                        std::move(count.recorded)});
        }
        return std::move(census_);
    }

private:
    struct Count {
        std::uint64_t next = 0;
        Stretches recorded;
    };

    Count& count_of(const auto& record, bool is_send) {
        return counts_[{dictionary_.comms[record.comm], record.peer, record.tag, is_send}];
    }
    void message(const auto& record, bool is_send) {
        Count& count = count_of(record, is_send);
        insert(count.recorded, count.next++);
    }
    static void add(std::vector<Stretches>& all, std::uint32_t index, std::uint64_t ordinal) {
        if (index == none) return;
        if (index >= all.size()) all.resize(index + 1);
        insert(all[index], ordinal);
    }

    const Dictionary& dictionary_;
    Census census_{.is_taken = true};
    std::unordered_map<Channel, Count, Channel::Hash> counts_;
};

}  // namespace

Census take_census(const JournalFiles& files, const MpiObjects& surveyed) {
    Part part;
    Dictionary dictionary(part, files.name());
    Counter counter(dictionary, surveyed);
    journal::Reader reader = files.open();
    while (const std::optional<journal::Block> block = reader.next()) {
        if (block->kind != journal::BlockKind::records) continue;
        if (block->stream == 0) {
            dictionary.read(block->payload);
        } else {
            for (journal::Decoder chunk(block->payload);
                 chunk.next_record<journal::Event>(counter);) {
            }
        }
    }
    return counter.finish();
}

}  // namespace trace_run::output
