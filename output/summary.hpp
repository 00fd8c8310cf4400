// All that the merge needs to know of a part: one process's archive, or one that short-lived
// processes share. An index into a table here is that thing's reference in the part's events.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "journal/definitions.hpp"
#include "journal/format.hpp"
#include "output/gpu/summary.hpp"

namespace trace_run::output {

using journal::Ticks;

inline constexpr std::uint32_t none = ~std::uint32_t{0};
inline constexpr Ticks never = ~Ticks{0};

// A field that summaries have from this version on. In older ones it is read as empty.
template <std::uint32_t Version, class Value>
struct Since {
    static constexpr std::uint32_t first_version = Version;
    Value value{};

    Value* operator->() { return &value; }
    const Value* operator->() const { return &value; }
    auto operator<=>(const Since&) const = default;
};

// Processes that agree in this have the same ticks.
struct ClockDomain {
    std::string host;
    std::string boot_id;
    bool counter = false;
    std::uint64_t time_namespace = 0;

    auto operator<=>(const ClockDomain&) const = default;
};

struct Clock {
    journal::ClockPoint first{};
    journal::ClockPoint last{};
    std::uint64_t wall_minus_monotonic_ns = 0;

    // Takes in another reading, if it lengthens the base from which a tick is measured.
    void extend(const journal::ClockPoint& point) {
        if (point.ticks == 0) return;
        if (first.ticks == 0 || point.ticks < first.ticks) first = point;
        if (point.ticks > last.ticks) last = point;
    }
    [[nodiscard]] double ns_per_tick() const {
        if (last.ticks <= first.ticks || last.monotonic_ns <= first.monotonic_ns) return 1;
        return static_cast<double>(last.monotonic_ns - first.monotonic_ns) /
               static_cast<double>(last.ticks - first.ticks);
    }
    [[nodiscard]] std::uint64_t unix_ns(Ticks ticks) const {
        const auto since_first =
            static_cast<double>(static_cast<std::int64_t>(ticks - first.ticks));
        return wall_minus_monotonic_ns + first.monotonic_ns +
               static_cast<std::uint64_t>(std::llround(since_first * ns_per_tick()));
    }
};

struct Fate {
    enum class Kind : std::uint8_t { unknown, exit, signal, abort, running };
    Kind kind = Kind::unknown;
    std::uint32_t status = 0;
    Ticks time = 0;
    std::uint32_t thread = none;  // that ended the process
    bool finalized = false;       // MPI was shut down properly
};

struct Losses {
    journal::Stop stop = journal::Stop::none;
    std::uint32_t stop_errno = 0;
    Ticks stop_time = 0;
    std::uint64_t calls = 0;  // that are not even in the totals
    std::uint64_t unreadable_bytes = 0;
    bool malformed = false;  // blocks are missing, or their records make no sense
    bool no_end = false;     // what the live file held is missing
    bool no_events = false;  // the event files of its part are
    bool filtered_communication = false;
    std::uint64_t gpu_dropped = 0;
    std::uint64_t gpu_incomplete = 0;

    [[nodiscard]] bool is_damaged() const { return unreadable_bytes != 0 || malformed; }
};

// When events were recorded.
struct Window {
    Ticks from = 0;
    Ticks to = never;
};

struct Heap {
    std::int64_t peak_bytes = 0;
    std::int64_t bytes = 0;
    std::int64_t blocks = 0;
};

struct Process {
    std::string journal;  // the name of its files
    std::uint32_t pid = 0;
    std::uint32_t parent_pid = 0;
    std::string path;  // of the last program that it executed
    std::vector<std::string> arguments;
    Ticks start = 0;
    Ticks end = 0;
    Fate fate;
    Losses losses;
    Window window;
    Heap heap;
};

// What becomes an OTF2 location.
struct LaneSummary {
    enum class Kind : std::uint8_t { thread, shared, heap, gpu_stream, gpu_memory, ranges };
    Kind kind = Kind::thread;
    std::uint32_t thread = none;  // the first that used it
    std::uint64_t events = 0;
    Ticks first = 0;
    Ticks last = 0;
    std::uint64_t bytes = 0;  // of its event file

    [[nodiscard]] bool is_of_threads() const { return kind <= Kind::shared; }
    [[nodiscard]] bool is_of_gpus() const { return kind >= Kind::gpu_stream; }  // or of NVTX
};

// The little that the merge holds of all parts at once.
struct Outline {
    ClockDomain domain;
    Clock clock;
    journal::Mode mode = journal::Mode::trace;
    journal::ApiSet apis = 0;
    bool windowed = false;             // or paused
    journal::definition::Rank rank{};  // its size is 0 without MPI
    std::vector<Process> processes;
    std::vector<LaneSummary> lanes;
    std::vector<journal::definition::ChildEnded> children;
    std::vector<std::string> notes;
    std::uint64_t longest_table = 0;
    bool lacks_thread_links = false;
    GpuOutline gpu;
};

// Where the program's own function is, if that is known.
struct Origin {
    std::string file;
    std::uint32_t line = 0;
    std::string mangled;
    // Of a compiled function, until the merge has named it.
    std::uint32_t module = none;
    std::uint64_t address = 0;

    auto operator<=>(const Origin&) const = default;
};

struct Function {
    std::string name;
    journal::Api api{};
    journal::Role role{};
    bool is_program = false;  // no function: a process in a shared lane
    Since<2, Origin> origin;

    [[nodiscard]] bool is_directive() const {
        return api == journal::Api::openmp && journal::openmp::is_directive(name);
    }
    auto operator<=>(const Function&) const = default;
};

struct Module {
    std::string path;
    std::string build_id;

    auto operator<=>(const Module&) const = default;
};

struct Site {
    std::uint32_t function = 0;
    std::uint32_t module = none;
    std::uint64_t address = 0;  // as the module's file has it

    auto operator<=>(const Site&) const = default;
};

struct Handle {
    std::uint32_t file = none;
    journal::IoLayer layer{};
    std::uint32_t flags = 0;
    std::uint32_t parent = none;
    std::uint32_t comm = none;
    bool is_created = false;  // the events show its opening
};

struct Totals {
    std::uint32_t site = 0;
    std::uint32_t file = none;
    bool nested = false;  // another recorded call made these for its own use
    std::uint64_t calls = 0;
    std::uint64_t timed_calls = 0;
    Ticks ticks = 0;
    Ticks min_ticks = never;
    Ticks max_ticks = 0;
    std::uint64_t bytes_out = 0;
    std::uint64_t bytes_in = 0;
    std::uint64_t waits = 0;
    Ticks wait_ticks = 0;
    std::uint64_t events = 0;
};

// The innermost call that a thread was in when its process ended, or is in now.
struct LastCall {
    std::uint32_t site = none;
    Ticks start = 0;
    bool is_polling = false;
    std::vector<journal::Awaited> awaited;  // with communicators as indices
    std::uint32_t more_awaited = 0;
};

// A node in the tree of call paths: a frame of code, or a traced call. Its parent comes before it.
struct PathNode {
    // The address of a root, in no module, for the calls of which no stack was taken.
    static constexpr std::uint64_t no_stack = 1;

    std::uint32_t parent = none;
    std::uint32_t function = none;  // of a traced call
    std::uint32_t module = none;
    std::uint64_t address = 0;          // like that of a Site
    std::uint64_t function_offset = 0;  // from the start of the frame's function, or 0

    bool operator==(const PathNode&) const = default;
};

struct PathTotals {
    std::uint32_t path = 0;
    std::uint64_t samples = 0;
    std::uint64_t cpu_ns = 0;
    std::uint64_t calls = 0;
    Ticks ticks = 0;
    Ticks estimated_ticks = 0;
    std::uint64_t bytes_out = 0;
    std::uint64_t bytes_in = 0;

    void add(const PathTotals& other) {
        samples += other.samples;
        cpu_ns += other.cpu_ns;
        calls += other.calls;
        ticks += other.ticks;
        estimated_ticks += other.estimated_ticks;
        bytes_out += other.bytes_out;
        bytes_in += other.bytes_in;
    }
};

// What a lane's records name. Its parent is another of that lane, and comes before it.
struct CallingContext {
    std::uint32_t parent = none;
    std::uint32_t node = 0;      // whose function and line it shows
    std::uint32_t whole = none;  // the node that ends its call path, if it has one

    auto operator<=>(const CallingContext&) const = default;
};

struct Timer {
    journal::SamplerKind kind{};
    std::uint64_t period_ns = 0;

    auto operator<=>(const Timer&) const = default;
};

struct Thread {
    std::uint32_t process = 0;
    std::uint32_t tid = 0;
    journal::ThreadKind kind{};
    std::string name;
    std::uint32_t lane = none;
    Ticks start = 0;
    Ticks end = 0;
    std::vector<Totals> totals;
    LastCall last_call;
    std::uint32_t timer = none;
    std::vector<PathTotals> path_totals;
};

struct Unfreed {
    std::uint32_t process = 0;
    std::uint32_t site = 0;
    std::uint64_t blocks = 0;
    std::uint64_t bytes = 0;
    bool estimated = false;
};

// The ranks first, first + stride, ...
struct RankRun {
    std::uint32_t first = 0;
    std::int64_t stride = 0;
    std::uint32_t count = 0;

    auto operator<=>(const RankRun&) const = default;
};
using Group = std::vector<RankRun>;

struct TeamMember {
    std::uint32_t number = 0;
    std::uint32_t lane = 0;

    auto operator<=>(const TeamMember&) const = default;
};

// OpenMP's teams are among these, since OTF2 numbers them with MPI's communicators.
struct Comm {
    journal::CommOrigin origin{};
    std::uint32_t parent = none;
    std::uint64_t tag = 0;
    std::uint32_t group = none;
    std::uint32_t remote_group = none;
    std::string name;
    std::uint64_t early_collectives = 0;
    Since<2, std::vector<TeamMember>> team;
};

struct RmaWindow {
    std::uint32_t comm = none;
    std::string name;
    std::uint64_t early_collectives = 0;
};

// The numbers from `first` up to, but without, `end`.
struct Stretch {
    std::uint64_t first = 0;
    std::uint64_t end = 0;

    bool operator==(const Stretch&) const = default;
};
using Stretches = std::vector<Stretch>;  // ascending, and apart

struct RecordedMessages {
    std::uint32_t comm = 0;
    std::uint32_t peer = 0;
    std::uint32_t tag = 0;
    bool is_send = false;
    Stretches ordinals;
};

// Which of its messages and collectives a rank has recorded, if it had a window or a pause.
struct Census {
    bool is_taken = false;
    std::vector<RecordedMessages> channels;
    std::vector<Stretches> collectives;  // of each communicator
    std::vector<Stretches> window_collectives;
};

struct MpiObjects {
    std::vector<Group> groups;
    std::vector<Comm> comms;
    std::vector<RmaWindow> windows;
    std::vector<journal::definition::EarlyMessages> early_messages;  // communicators as indices
    Since<2, Census> census;
};

struct Contents {
    std::vector<std::string> command;  // as ProgramBegin names it
    std::vector<Function> functions;
    std::vector<Module> modules;
    std::vector<Site> sites;
    std::vector<std::string> files;
    std::vector<Handle> handles;
    std::vector<Thread> threads;
    std::vector<Unfreed> unfreed;
    MpiObjects mpi;
    std::vector<Timer> timers;
    std::vector<PathNode> paths;
    std::vector<std::vector<CallingContext>> contexts;  // of each lane
    GpuContents gpu;
};

// One end of the `ordinal`th message of a channel.
struct MessageStamp {
    std::uint32_t comm = 0;
    std::uint32_t peer = 0;
    std::uint32_t tag = 0;
    bool is_send = false;
    std::uint64_t ordinal = 0;
    Ticks time = 0;
};

struct CollectiveStamp {
    std::uint32_t comm = 0;
    std::uint8_t order = 0;
    std::uint64_t ordinal = 0;
    Ticks start = 0;
    Ticks end = 0;
};

// A bounded sample of the communication, from which the clocks of nodes are corrected.
struct Stamps {
    std::vector<MessageStamp> messages;
    std::vector<CollectiveStamp> collectives;
};

struct Summary {
    Outline outline;
    Contents contents;
    Stamps stamps;
};

}  // namespace trace_run::output
