// Where each location's time went, by call path, within the selected times.
#pragma once

#include "report/analysis/moment.hpp"
#include "report/analysis/sampled_functions.hpp"
#include "report/reading/flat_map.hpp"
#include "report/reading/scan.hpp"

namespace trace_run::report {

struct PathAccount {
    Time own = 0;         // without the calls that it made
    Time gap = 0;         // the program's own time just before its calls
    Time brief_gaps = 0;  // the part of that which is little but the cost of calling
    Time unfinished = 0;  // of calls that never returned
    std::uint64_t calls = 0;
    std::uint64_t transfers = 0;  // messages sent or received, and collectives
    std::uint64_t bytes = 0;      // of those; of a collective, about one rank's block
    std::uint64_t forks = 0;      // of a parallel region, by this thread; at any time
    Span longest;
};

struct AccountFigures {
    // As the trace has them, whatever is selected.
    Time first = 0;
    Time last = 0;
    std::optional<Time> mpi_started;   // when MPI_Init was left
    std::optional<Time> mpi_finished;  // when MPI_Finalize was entered
    bool has_events = false;
    bool is_in_team = false;
    bool is_worker = false;  // the first team that it was in was another thread's
    Index program = none;    // its name, in Definitions::strings

    Time outside_mpi_run = 0;  // before the one and after the other
    Time flushing = 0;         // the tracer's buffers, between calls
    Time last_gap = 0;
    std::uint64_t messages_sent = 0;
    std::uint64_t bytes_sent = 0;
};

// A new map must be sent in Accountant::end, and taken in Bookkeeper::collect.
struct Account : AccountFigures {
    FlatMap<1, PathAccount> paths;
    FlatMap<1, Time> sampled;        // by region; only samples of the program's own code
    FlatMap<2, Time> sampled_lines;  // the same by region and source line

    [[nodiscard]] bool has_calls() const { return paths.size() > 1; }  // beside the root
    [[nodiscard]] Time sampled_time() const {
        Time all = 0;
        for (const auto& entry : sampled) all += entry.second;
        return all;
    }
    // Whether it slept for nearly all of that time, going by the samples.
    [[nodiscard]] bool hardly_ran_in(Time time) const { return 20 * sampled_time() < time; }
};

struct DeviceAccount {
    Time kernels = 0;  // with any kernel running
    Time copies = 0;   // with a copy running, and no kernel
};

// How many more of a GPU's streams run a kernel, and copy, from this time on.
struct StreamChange {
    Time time = 0;
    int kernels = 0;
    int copies = 0;
};

// What follows it in an Accountant's outbox is the location's Account, or a StreamChange.
struct AccountHeading {
    Index location = none;
    bool is_account = false;
};

class Accountant final : public Scanner {
public:
    // Needs each process's events in the order of time.
    explicit Accountant(TraceView& trace);

    void begin(const Lane& lane) override;
    void end(const Lane& lane) override;
    void enter(const Lane& lane, const Call& call) override;
    void leave(const Lane& lane, const Call& call) override;
    void record(const Lane& lane, const Event& event) override;

private:
    struct LaneState {
        Time charged = 0;  // up to here, on the clock of clock_of()
        Time gap = 0;
        Time total = 0;
        std::vector<Index> open;  // in Account::paths: the root, and each call on the stack
        bool is_chosen_stream = false;
        int copies = 0;  // in progress on a stream
        bool is_copying = false;
        bool runs_kernel = false;
        bool has_forked = false;
    };
    struct Pauses {  // of a process's recording
        Time total = 0;
        std::optional<Time> since;
    };

    [[nodiscard]] Time clock_of(const Lane& lane) const;
    Time charge(const Lane& lane);
    void count_transfer(const Lane& lane, std::uint64_t bytes);
    void follow_stream(const Lane& lane, std::size_t depth, int more_copies);

    const Definitions& defs_;
    const Selection& window_;
    SampledFunctions functions_;
    std::vector<Account> accounts_;
    std::vector<LaneState> lanes_;
    std::vector<Pauses> pauses_;
};

}  // namespace trace_run::report
