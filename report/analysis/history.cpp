// A synchronisation is one instant: that at which the last party arrived. On each side, the
// interval after it begins where the MPI call that it fell into ends.
#include "report/analysis/history.hpp"

#include "report/reading/view.hpp"

namespace trace_run::report {
namespace {

constexpr std::size_t shortest_log = 512;
constexpr std::size_t groups_remembered = 16;
// In the summed-up part, an interval can begin only at so many synchronisations, and end only at
// so many calls. One that began earlier is cut short.
constexpr std::size_t marks_kept = 256;
constexpr std::size_t calls_kept = 32;

}  // namespace

void History::forget(Index location) {
    lanes_[location].entries.clear();
    lanes_[location].cursor = 0;
}

std::size_t History::first_after(Log& log, Time time) {
    std::size_t at = log.cursor;
    while (at < log.entries.size() && log.entries[at].end <= time) ++at;
    while (at > 0 && log.entries[at - 1].end > time) --at;
    return log.cursor = at;
}

void History::settle(Index location, Time leave, Time waited) {
    Log& log = lanes_[location];
    std::size_t at = first_after(log, leave - 1);
    while (log.entries[at].sort != Sort::unsettled) ++at;
    Entry& entry = log.entries[at];
    entry.sort = Sort::mpi_call;
    entry.busy -= waited;
    entry.waited = waited;
}

void History::synchronise_pair(Index one, Index other, Time time) {
    for (const auto& [own, peer] : {std::pair(one, other), std::pair(other, one)}) {
        Time& mark = lanes_[own].pair_marks[{peer}];
        mark = std::max(mark, time);
    }
}

void History::synchronise_group(Index location, Index communicator, Time time) {
    std::vector<GroupMark>& marks = lanes_[location].group_marks;
    GroupMark mark{communicator, time, time};
    for (auto old = marks.begin(); old != marks.end(); ++old) {
        if (old->communicator != communicator) continue;
        mark.previous = old->latest;
        marks.erase(old);
        break;
    }
    if (marks.size() == groups_remembered) marks.erase(marks.begin());
    marks.push_back(mark);
}

std::optional<Time> History::last_synchronised(Index waiter, Index latecomer) const {
    const Time* pair = lanes_[waiter].pair_marks.find({latecomer});
    const std::vector<GroupMark>& own = lanes_[waiter].group_marks;
    for (auto mark = own.rbegin(); mark != own.rend(); ++mark) {
        for (const GroupMark& other : lanes_[latecomer].group_marks) {
            if (other.communicator != mark->communicator) continue;
            return pair == nullptr ? mark->latest : std::max(*pair, mark->latest);
        }
    }
    return pair == nullptr ? std::nullopt : std::optional(*pair);
}

// Adds the interval's busy and sampled time to the sums, and returns its waiting.
Time History::sum(Log& log, std::optional<Time> since, Time until, int sign) {
    const std::vector<Entry>& entries = log.entries;
    const std::size_t end = first_after(log, until);
    std::size_t at = 0;
    Time waited = 0;
    if (since) {
        std::size_t call = end;
        for (at = end; at > 0 && entries[at - 1].end >= *since; --at) {
            if (entries[at - 1].sort >= Sort::mpi_call) call = at - 1;
        }
        if (call == end) return 0;
        // Having met the one, the same call may go on to wait for another.
        const Entry& met = entries[call];
        if (met.end - met.busy - met.waited >= *since) waited = met.waited;
        at = call + 1;
    }
    for (; at < end; ++at) {
        const Entry& entry = entries[at];
        (entry.sort == Sort::sample ? sampled_ : busy_).add(entry.code, sign * entry.busy);
        waited += entry.waited;
    }
    return waited;
}

void History::explain(WaitState& wait, Time arrival) {
    const std::optional<Time> since = last_synchronised(wait.location, wait.latecomer);
    wait.since = since.value_or(-Selection::far);
    wait.latecomer_waited = sum(lanes_[wait.latecomer], since, arrival, 1);
    sum(lanes_[wait.location], since, wait.begin, -1);
    delays_.clear();
    samples_.clear();
    busy_.drain([this](Index path, Time amount) {
        if (amount > 0) delays_.push_back({path, amount});
    });
    sampled_.drain([this](Index code, Time amount) { samples_.push_back({code, amount}); });
    wait.delays = delays_;
    wait.samples = samples_;
}

// The MPI calls at these times stay apart when the first `old` entries are summed up. Sorted.
std::vector<Time> History::edges_to_keep(const Log& log, std::size_t old) {
    std::vector<Time> edges;
    for (const auto& mark : log.pair_marks) edges.push_back(mark.second);
    if (edges.size() > marks_kept) {
        std::nth_element(edges.begin(), edges.begin() + marks_kept, edges.end(), std::greater());
        edges.resize(marks_kept);
    }
    for (const GroupMark& mark : log.group_marks)
        edges.insert(edges.end(), {mark.latest, mark.previous});
    for (std::size_t calls = 0; old > 0 && calls < calls_kept; --old) {
        if (log.entries[old - 1].sort < Sort::mpi_call) continue;
        edges.push_back(log.entries[old - 1].end);
        ++calls;
    }
    std::sort(edges.begin(), edges.end());
    return edges;
}

void History::compact(Log& log, Time horizon) {
    std::vector<Entry>& entries = log.entries;
    const std::size_t old = first_after(log, horizon - 1);
    const std::vector<Time> edges = edges_to_keep(log, old);
    compacted_.clear();
    Time waited = 0;
    const auto flush = [&](Time end) {
        busy_.drain([&](Index path, Time busy) {
            compacted_.push_back({end, busy, 0, path, Sort::time});
        });
        sampled_.drain([&](Index code, Time busy) {
            compacted_.push_back({end, busy, 0, code, Sort::sample});
        });
        if (waited != 0)
            compacted_.push_back({end, 0, std::exchange(waited, 0), CallPaths::root, Sort::time});
    };
    auto edge = edges.begin();
    for (std::size_t at = 0; at < old; ++at) {
        const Entry& entry = entries[at];
        if (entry.sort >= Sort::mpi_call && edge != edges.end() && *edge <= entry.end) {
            if (at != 0) flush(entries[at - 1].end);
            compacted_.push_back(entry);
            edge = std::upper_bound(edge, edges.end(), entry.end);
        } else {
            (entry.sort == Sort::sample ? sampled_ : busy_).add(entry.code, entry.busy);
            waited += entry.waited;
        }
    }
    if (old != 0) flush(entries[old - 1].end);
    log.cursor = compacted_.size();
    compacted_.insert(compacted_.end(), entries.begin() + static_cast<std::ptrdiff_t>(old),
                      entries.end());
    entries.assign(compacted_.begin(), compacted_.end());
    log.limit = 2 * entries.size() + shortest_log;
}

}  // namespace trace_run::report
