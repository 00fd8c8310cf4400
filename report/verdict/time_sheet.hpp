// Where the chosen ranks' time went, by thread and by place. The events give it, and the profile
// adds the calls that were only counted; of a run in profile mode, or with events of only some
// ranks, the profile gives all it can.
#pragma once

#include <map>

#include "report/analysis/accounts.hpp"
#include "report/input.hpp"
#include "report/tables/place.hpp"

namespace trace_run::report {

enum class Use : std::uint8_t { compute, mpi, waiting, io, locks, gpu, idle, memory, overhead };

struct UseName {
    Use use;
    std::string_view key;
    std::string_view label;
};
inline constexpr std::array<UseName, 9> use_names{{
    {Use::compute, "compute", "compute"},
    {Use::mpi, "mpi", "MPI"},
    {Use::waiting, "waiting", "waiting"},
    {Use::io, "io", "I/O"},
    {Use::locks, "locks", "locks"},
    {Use::gpu, "gpu", "GPU"},
    {Use::idle, "idle", "idle"},
    {Use::memory, "memory", "malloc"},
    {Use::overhead, "overhead", "tracer"},
}};

Use use_of(Activity activity);
// The same, except that OpenMP's barriers are waiting.
Use use_of(const Region& region);

// Whether most calls of such a function may be only counted.
inline bool can_be_folded(Activity activity, bool is_mpi) {
    return !is_mpi && (activity == Activity::io || activity == Activity::lock ||
                       activity == Activity::memory || activity == Activity::thread_barrier);
}

// MPI_Init and MPI_Finalize are in none of its parts, except for the waiting in the latter.
class Split {
public:
    Time& operator[](Use use) { return parts_[static_cast<std::size_t>(use)]; }
    Time operator[](Use use) const { return parts_[static_cast<std::size_t>(use)]; }
    [[nodiscard]] Time total() const {
        return std::accumulate(parts_.begin(), parts_.end(), Time{0});
    }
    void add(const Split& other) {
        for (const UseName& name : use_names) (*this)[name.use] += other[name.use];
    }

private:
    std::array<Time, use_names.size()> parts_{};
};

struct ThreadTime {
    std::optional<std::uint64_t> location;  // OTF2's id
    Index process = none;                   // in TimeSheet::processes
    bool is_main = false;
    bool is_in_team = false;   // of OpenMP
    bool is_worker = false;    // it does nothing but take part in other threads' teams
    bool is_fleeting = false;  // a worker that ends long before its process, as of a nested team
    Time in_regions = 0;
    Time mpi_in_regions = 0;   // not known without events
    Time between_regions = 0;  // the part of a worker's idle time
    Time at_barriers = 0;      // OpenMP's; the part of its waiting
    Split split;
    Split foldable;  // the part of `split` that is events of functions that can be folded
    Time mpi_start_and_end = 0;
    Time folded_io = 0;  // the part of its I/O that is no event, and looks like computation there
    // From the end of MPI_Init to the start of MPI_Finalize:
    Time begin = 0;
    Time end = 0;
    Time paused = 0;  // between `begin` and `end`
    Time outside_mpi = 0;
    Time in_mpi = 0;

    // Outside both MPI and parallel regions.
    [[nodiscard]] Time serial() const {
        return std::max<Time>(0, outside_mpi - in_regions + mpi_in_regions);
    }
    // As opposed to one that sleeps until it is needed.
    [[nodiscard]] bool is_working() const {
        return is_main || is_in_team || 20 * (split.total() - split[Use::idle]) > split.total();
    }
};

struct ProcessTime {
    std::optional<std::uint32_t> rank;
    Index job = none;
    std::string node;
    std::string name;
    bool is_counted = false;  // chosen, and a rank if there are any
    std::optional<std::uint64_t> messages_sent;
    std::optional<std::uint64_t> bytes_sent;
};

// The time of the counted processes at one place.
struct Spot {
    enum class Sort : std::uint8_t { call, poll, mpi_start_or_end, function, sampled, kernel };

    Sort sort = Sort::call;
    Activity activity = Activity::compute;
    bool is_mpi = false;
    bool is_openmp = false;
    bool ends_mpi = false;
    Time time = 0;  // without `waiting`
    Time waiting = 0;
    Time unfinished = 0;
    Time gap = 0;
    Time brief_gaps = 0;
    std::uint64_t calls = 0;
    std::uint64_t transfers = 0;
    std::uint64_t bytes = 0;
    std::map<Index, Time> by_process;
    std::vector<Index> unfinished_in;  // processes
    Span longest;
};

struct TimeSheet {
    bool has_events = false;   // without them, waiting is part of the time in MPI
    bool has_totals = false;   // it is of the whole run, and has the calls that were only counted
    bool lacks_ranks = false;  // some of the chosen ones are not in it
    bool lacks_partners = false;  // some ranks, chosen or not, have no events
    std::string program;
    Time duration = 0;
    Time last_gaps = 0;  // after each thread's last call
    std::vector<ProcessTime> processes;
    std::vector<ThreadTime> threads;  // of the chosen processes
    std::vector<DeviceAccount> devices;
    std::map<std::pair<Place, Spot::Sort>, Spot> spots;

    [[nodiscard]] bool is_counted(const ThreadTime& thread) const {
        return processes[thread.process].is_counted;
    }
    // Of the counted processes.
    [[nodiscard]] Split main_threads() const;
    [[nodiscard]] Split working_threads() const;
    // The same without the time between regions, for which a team's size is to blame.
    [[nodiscard]] Time thread_time() const;
    [[nodiscard]] bool has_teams() const {
        return std::any_of(threads.begin(), threads.end(),
                           [](const ThreadTime& thread) { return thread.is_in_team; });
    }
    [[nodiscard]] bool knows_waiting() const { return has_events || has_teams(); }
    // What would tell the waiting from the rest of the time in MPI.
    [[nodiscard]] std::string_view fuller_run() const {
        return lacks_partners ? "a trace of all ranks" : "trace-run --mode trace";
    }
    [[nodiscard]] std::size_t counted_processes() const;
    // The ranks of those processes, sorted.
    [[nodiscard]] std::vector<std::uint32_t> ranks_of(const std::vector<Index>& some) const;

    Spot& spot(const Place& place, const Region& region);
};

TimeSheet time_sheet(Input& input, const Request& request);

// The two ways in which the profile contributes.
TimeSheet sheet_from_profile(Profile& profile);
// False, with the sheet unchanged, if the events cover only a part of the run.
bool add_folded_calls(TimeSheet& sheet, Profile& profile);

}  // namespace trace_run::report
