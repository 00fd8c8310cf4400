#include "crew/chore.hpp"

#include "support/say.hpp"

namespace trace_run::crew {

std::vector<std::vector<std::size_t>> deal(std::size_t count,
                                           const std::function<bool(std::size_t)>& stays) {
    std::vector<std::vector<std::size_t>> shares(members());
    std::vector<std::size_t> free;
    for (std::size_t index = 0; index < count; ++index)
        (members() == 1 || stays(index) ? shares.front() : free).push_back(index);
    std::size_t next = 0;
    while (next < free.size() && shares.front().size() * members() < count)
        shares.front().push_back(free[next++]);
    for (std::size_t at = next; at < free.size(); ++at)
        shares[1 + (at - next) * (members() - 1) / (free.size() - next)].push_back(free[at]);
    return shares;
}

void note_stand_in(std::string_view complaint) {
    static bool is_told = false;
    if (!std::exchange(is_told, true))
        support::say("note: the first process did the share of {}", complaint);
}

}  // namespace trace_run::crew
