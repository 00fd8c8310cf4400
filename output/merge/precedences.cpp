#include "output/merge/precedences.hpp"

#include <algorithm>

#include "output/merge/read_ahead.hpp"

namespace trace_run::output {
namespace {

// A collective on more nodes than this is held against that many of them, not against all.
constexpr std::size_t most_hubs = 8;

struct MessageEnd {
    // Communicator, sender, receiver, tag and ordinal.
    std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t, std::uint64_t> message;
    bool is_receive;
    Moment moment;
};

// By node: when the last giver began, and when the first taker ended.
struct Meeting {
    std::map<std::uint32_t, std::int64_t> last_start;
    std::map<std::uint32_t, std::int64_t> first_end;
};

void add_if_apart(std::vector<Precedence>& all, Moment before, Moment after) {
    if (before.node != after.node) all.push_back({before.node, after.node, before.ns, after.ns});
}

void pair_messages(std::vector<MessageEnd> ends, std::vector<Precedence>& all) {
    std::sort(ends.begin(), ends.end(), [](const MessageEnd& a, const MessageEnd& b) {
        return std::tie(a.message, a.is_receive) < std::tie(b.message, b.is_receive);
    });
    for (std::size_t index = 1; index < ends.size(); ++index) {
        if (ends[index - 1].message == ends[index].message) {
            add_if_apart(all, ends[index - 1].moment, ends[index].moment);
        }
    }
}

void pair_members(const Meeting& meeting, std::vector<Precedence>& all) {
    std::size_t givers = 0;
    for (const auto& [giver, start] : meeting.last_start) {
        std::size_t takers = 0;
        for (const auto& [taker, end] : meeting.first_end) {
            if (givers >= most_hubs && takers++ == most_hubs) break;
            add_if_apart(all, {giver, start}, {taker, end});
        }
        ++givers;
    }
}

}  // namespace

std::vector<Precedence> find_precedences(
    std::span<const Source> sources, const Roster& roster,
    const std::function<Moment(std::uint32_t, Ticks)>& moment_of) {
    Communicators communicators;
    std::vector<MessageEnd> ends;
    std::map<std::pair<std::uint32_t, std::uint64_t>, Meeting> meetings;
    using Loaded = std::optional<std::pair<MpiObjects, Stamps>>;
    const auto load = [&](std::size_t rank) -> Loaded {
        const std::uint32_t source = roster.seats[rank].source;
        if (source == none || sources[source].part.empty()) return std::nullopt;
        return std::pair(sources[source].contents().mpi, load_stamps(sources[source].part));
    };
    read_ahead(roster.ranks, load, [&](std::uint32_t rank, const Loaded& loaded) {
        if (!loaded) return;
        const auto& [objects, stamps] = *loaded;
        const std::uint32_t source = roster.seats[rank].source;
        const Communicators::View view = communicators.add(objects, roster.job_at(rank), rank);
        for (const MessageStamp& stamp : stamps.messages) {
            const std::uint32_t peer = communicators.peer(view, stamp.comm, stamp.peer);
            if (peer == none) continue;
            ends.push_back({{view.comms[stamp.comm], stamp.is_send ? rank : peer,
                             stamp.is_send ? peer : rank, stamp.tag, stamp.ordinal},
                            !stamp.is_send,
                            moment_of(source, stamp.time)});
        }
        for (const CollectiveStamp& stamp : stamps.collectives) {
            const std::uint32_t comm = view.comms.at(stamp.comm);
            if (comm == none || communicators.comms()[comm].group == none) continue;
            Meeting& meeting = meetings[{comm, stamp.ordinal}];
            if ((stamp.order & journal::order::gives) != 0) {
                const auto [node, ns] = moment_of(source, stamp.start);
                std::int64_t& last = meeting.last_start.try_emplace(node, ns).first->second;
                last = std::max(last, ns);
            }
            if ((stamp.order & journal::order::takes) != 0) {
                const auto [node, ns] = moment_of(source, stamp.end);
                std::int64_t& first = meeting.first_end.try_emplace(node, ns).first->second;
                first = std::min(first, ns);
            }
        }
    });
    std::vector<Precedence> all;
    pair_messages(std::move(ends), all);
    for (const auto& [key, meeting] : meetings) pair_members(meeting, all);
    return all;
}

}  // namespace trace_run::output
