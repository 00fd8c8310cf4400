// The communicators of OpenMP's teams.
#include <algorithm>

#include "output/otf2/catalog.hpp"
#include "output/otf2/vocabulary.hpp"

namespace trace_run::output {

// Teams with the same members in the same order are one.
void Catalog::map_teams(const Member& member, std::uint32_t group,
                        std::span<std::uint32_t> references) {
    std::map<std::uint32_t, std::uint64_t> places;  // of the lanes, in team_locations_
    std::map<std::vector<std::uint64_t>, OTF2_CommRef> known;
    const std::vector<output::Comm>& comms = member.contents.mpi.comms;
    for (std::uint32_t index = 0; index < comms.size(); ++index) {
        std::vector<TeamMember> team = comms[index].team.value;
        std::sort(team.begin(), team.end());
        std::erase_if(team,
                      [&](TeamMember each) { return each.lane >= member.outline.lanes.size(); });
        if (team.empty()) continue;
        std::vector<std::uint64_t> members;
        for (const TeamMember& each : team) {
            const auto [place, is_new] = places.try_emplace(each.lane, team_locations_.size());
            if (is_new) team_locations_.push_back(lane_location(each.lane, group));
            if (std::count(members.begin(), members.end(), place->second) == 0)
                members.push_back(place->second);
        }
        const auto [entry, is_new] = known.try_emplace(members, next_index(comms_));
        if (is_new) comms_.push_back({.team = std::move(members)});
        references[comm_reference(index)] = entry->second;
    }
}

}  // namespace trace_run::output
