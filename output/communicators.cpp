#include "output/communicators.hpp"

#include <algorithm>

namespace trace_run::output {
namespace {

using journal::CommOrigin;

std::uint32_t look_up(const std::vector<std::uint32_t>& table, std::uint32_t index) {
    return index < table.size() ? table[index] : none;
}

std::uint32_t member_of_run(const RankRun& run, std::uint32_t position) {
    return static_cast<std::uint32_t>(run.first + run.stride * position);
}

bool lies_within(const RankRun& run, std::int64_t size) {
    if (run.first >= size || run.count == 0 || run.count > size) return false;
    if (run.stride <= -size || run.stride >= size) return false;
    const std::int64_t last = run.first + run.stride * (run.count - 1);
    return last >= 0 && last < size;
}

}  // namespace

std::uint32_t member_at(const Group& group, std::uint32_t position) {
    for (const RankRun& run : group) {
        if (position < run.count) return member_of_run(run, position);
        position -= run.count;
    }
    return none;
}

std::vector<std::uint32_t> members_of(const Group& group) {
    std::vector<std::uint32_t> members;
    for (const RankRun& run : group) {
        for (std::uint32_t at = 0; at < run.count; ++at) members.push_back(member_of_run(run, at));
    }
    return members;
}

std::string Communicators::Comm::shown_name() const {
    if (origin == CommOrigin::world) return "MPI_COMM_WORLD";
    return origin == CommOrigin::self && parent == none ? "MPI_COMM_SELF" : name;
}

std::vector<std::uint32_t> Communicators::ranks_in(const Comm& comm) const {
    std::vector<std::uint32_t> ranks;
    for (const std::uint32_t group : {comm.group, comm.remote_group}) {
        if (group == none) continue;
        const std::vector<std::uint32_t> members = members_of(groups_[group]);
        ranks.insert(ranks.end(), members.begin(), members.end());
    }
    std::sort(ranks.begin(), ranks.end());
    return ranks;
}

std::uint32_t Communicators::add_group(Group group, const Job& job) {
    for (RankRun& run : group) {
        if (run.count == 1) run.stride = 0;
        if (!lies_within(run, job.size)) return none;
        run.first += job.first_rank;
    }
    return groups_(group);
}

void Communicators::add_comms(const MpiObjects& objects, View& view) {
    std::map<Likeness, std::uint32_t> made;
    for (const output::Comm& comm : objects.comms) {
        const bool is_self = comm.origin == CommOrigin::self;
        const std::uint32_t own = is_self ? none : look_up(view.groups, comm.group);
        const std::uint32_t remote = look_up(view.groups, comm.remote_group);
        view.peer_groups.push_back(remote != none ? remote : own);
        if (comm.origin == CommOrigin::foreign || (own == none && !is_self)) {
            view.comms.push_back(none);
            continue;
        }
        const std::uint32_t parent = look_up(view.comms, comm.parent);
        const Likeness likeness{parent, comm.origin, comm.tag, std::min(own, remote),
                                std::max(own, remote)};
        const std::uint32_t id = comm_identities_({likeness, made[likeness]++});
        if (id == comms_.size()) comms_.push_back({comm.origin, parent, own, remote, ""});
        if (comms_[id].name.empty()) comms_[id].name = comm.name;
        view.comms.push_back(id);
    }
}

Communicators::View Communicators::add(const MpiObjects& objects, const Job& job,
                                       std::uint32_t rank) {
    View view{.rank = rank};
    for (const Group& group : objects.groups) view.groups.push_back(add_group(group, job));
    add_comms(objects, view);
    std::map<std::uint32_t, std::uint32_t> made;
    for (const RmaWindow& window : objects.windows) {
        const std::uint32_t comm = look_up(view.comms, window.comm);
        const std::uint32_t id = comm != none ? window_identities_({comm, made[comm]++}) : none;
        if (id == windows_.size()) windows_.push_back({comm, ""});
        if (id != none && windows_[id].name.empty()) windows_[id].name = window.name;
        view.windows.push_back(id);
    }
    return view;
}

std::uint32_t Communicators::peer(const View& view, std::uint32_t comm, std::uint32_t peer) const {
    if (look_up(view.comms, comm) == none) return none;
    const std::uint32_t group = view.peer_groups[comm];
    return group == none ? view.rank : member_at(groups_[group], peer);
}

}  // namespace trace_run::output
