#include "output/merge/trims.hpp"

#include "output/stretches.hpp"

namespace trace_run::output {
namespace {

// What is left where a partner has all: its archive may be written already, and cannot be trimmed.
Stretches before_first_gap(const Stretches& kept) {
    return !kept.empty() && kept.front().first == 0 ? Stretches{kept.front()} : Stretches{};
}

// A part of version 1 has only the counts from before the window, and says nothing of other
// channels.
Census census_from_counts(const MpiObjects& objects) {
    Census census;
    for (const auto& [comm, peer, tag, sent, received] : objects.early_messages) {
        census.channels.push_back({comm, peer, tag, true, {{sent, never}}});
        census.channels.push_back({comm, peer, tag, false, {{received, never}}});
    }
    for (const Comm& comm : objects.comms)
        census.collectives.push_back({{comm.early_collectives, never}});
    for (const RmaWindow& window : objects.windows)
        census.window_collectives.push_back({{window.early_collectives, never}});
    return census;
}

class Planner {
public:
    explicit Planner(std::uint32_t ranks) : ranks_(ranks) {}

    void add(std::uint32_t rank, const Job& job, const Source& source) {
        Rank& own = ranks_[rank];
        own.has_events = true;
        own.has_gaps = source.outline.windowed;
        if (!own.has_gaps) return;
        const MpiObjects objects = source.contents().mpi;
        own.view = communicators_.add(objects, job, rank);
        own.census = objects.census->is_taken ? objects.census.value : census_from_counts(objects);
        own.census.collectives.resize(own.view.comms.size());
        own.census.window_collectives.resize(own.view.windows.size());
        for (const RecordedMessages& channel : own.census.channels) {
            const std::uint32_t peer = communicators_.peer(own.view, channel.comm, channel.peer);
            if (peer != none) messages_[key_of(rank, channel, peer)] = &channel.ordinals;
        }
        narrow(collectives_, own.view.comms, own.census.collectives);
        narrow(window_collectives_, own.view.windows, own.census.window_collectives);
    }

    Trims trims_of(std::uint32_t rank) {
        const Rank& own = ranks_[rank];
        Trims trims;
        if (!own.has_gaps) return trims;
        for (const RecordedMessages& channel : own.census.channels) trim(trims, rank, channel);
        for (const std::uint32_t comm : own.view.comms) {
            trims.kept_collectives.push_back(agreed(trims, collectives_[comm], comm));
        }
        for (const std::uint32_t window : own.view.windows) {
            const std::uint32_t comm =
                window != none ? communicators_.windows()[window].comm : none;
            trims.kept_window_collectives.push_back(
                agreed(trims, window_collectives_[window], comm));
        }
        return trims;
    }

private:
    struct Rank {
        bool has_events = false;
        bool has_gaps = false;
        Communicators::View view;
        Census census;
    };
    // The communicator, the rank, its peer, the tag, and whether the rank sends.
    using Key = std::array<std::uint32_t, 5>;

    [[nodiscard]] Key key_of(std::uint32_t rank, const RecordedMessages& channel,
                             std::uint32_t peer) const {
        return {ranks_[rank].view.comms[channel.comm], rank, peer, channel.tag, channel.is_send};
    }

    static void narrow(std::map<std::uint32_t, Stretches>& common,
                       const std::vector<std::uint32_t>& identities,
                       const std::vector<Stretches>& recorded) {
        for (std::size_t index = 0; index < identities.size(); ++index) {
            Stretches& set = common.try_emplace(identities[index], everything).first->second;
            set = intersection(set, recorded[index]);
        }
    }

    static Stretches cut_short(Trims& trims, const Stretches& kept) {
        Stretches start = before_first_gap(kept);
        trims.cuts_short |= start != kept;
        return start;
    }

    Stretches agreed(Trims& trims, const Stretches& common, std::uint32_t comm) {
        if (comm == none || communicators_.comms()[comm].group == none) return everything;
        const auto [entry, is_new] = has_whole_member_.try_emplace(comm);
        if (is_new) {
            const std::vector<std::uint32_t> members =
                communicators_.ranks_in(communicators_.comms()[comm]);
            entry->second = std::any_of(members.begin(), members.end(), [&](std::uint32_t member) {
                return member < ranks_.size() && ranks_[member].has_events &&
                       !ranks_[member].has_gaps;
            });
        }
        return entry->second ? cut_short(trims, common) : common;
    }

    void trim(Trims& trims, std::uint32_t rank, const RecordedMessages& channel) const {
        const std::uint32_t peer =
            communicators_.peer(ranks_[rank].view, channel.comm, channel.peer);
        if (peer >= ranks_.size() || !ranks_[peer].has_events) return;
        Stretches kept;
        if (ranks_[peer].has_gaps) {
            const auto theirs = messages_.find(
                {ranks_[rank].view.comms[channel.comm], peer, rank, channel.tag, !channel.is_send});
            const Stretches unlisted = ranks_[peer].census.is_taken ? Stretches{} : everything;
            kept = intersection(channel.ordinals,
                                theirs != messages_.end() ? *theirs->second : unlisted);
        } else {
            kept = cut_short(trims, channel.ordinals);
        }
        if (kept != channel.ordinals) {
            trims.messages[{channel.comm, channel.peer, channel.tag, channel.is_send}].kept =
                places_in(channel.ordinals, kept);
        }
    }

    std::vector<Rank> ranks_;
    Communicators communicators_;
    std::map<Key, const Stretches*> messages_;
    std::map<std::uint32_t, Stretches> collectives_;
    std::map<std::uint32_t, Stretches> window_collectives_;
    std::map<std::uint32_t, bool> has_whole_member_;
};

}  // namespace

std::vector<Trims> find_trims(std::span<const Source> sources) {
    const Roster roster(sources);
    Planner planner(roster.ranks);
    const auto has_events = [&](std::uint32_t rank) {
        const std::uint32_t source = roster.seats[rank].source;
        return source != none && sources[source].process().window.from != never;
    };
    for (std::uint32_t rank = 0; rank < roster.ranks; ++rank) {
        if (has_events(rank))
            planner.add(rank, roster.job_at(rank), sources[roster.seats[rank].source]);
    }
    std::vector<Trims> all(sources.size());
    for (std::uint32_t rank = 0; rank < roster.ranks; ++rank) {
        if (has_events(rank)) all[roster.seats[rank].source] = planner.trims_of(rank);
    }
    return all;
}

}  // namespace trace_run::output
