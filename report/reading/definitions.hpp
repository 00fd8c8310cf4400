// What an OTF2 trace defines. Things refer to one another by their index in these vectors, not by
// OTF2's ids, which may be sparse.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trace_run::report {

using Time = std::int64_t;  // nanoseconds since the start of the trace
using Index = std::uint32_t;
inline constexpr Index none = ~Index{0};

// What a thread does while a region is its innermost one.
enum class Activity : std::uint8_t {
    compute,  // the program's own code
    mpi,
    io,  // MPI-IO too
    lock,
    thread_barrier,
    idle,  // sleeps, or waits for a thread, a process, a signal or a descriptor
    memory,
    gpu,       // calls a GPU's runtime
    overhead,  // of the tracer
};

// The index, unless it is none.
inline std::optional<Index> known(Index index) {
    return index == none ? std::nullopt : std::optional(index);
}

struct SourceLine {
    std::string file;
    std::uint32_t line = 0;
};

struct Region {
    std::string name;  // demangled
    std::string canonical_name;
    SourceLine source;
    std::uint8_t role = 0;      // OTF2_RegionRole
    std::uint8_t paradigm = 0;  // OTF2_Paradigm
    Activity activity = Activity::compute;
    std::string_view api;  // as -t names it; "user" for the program's own functions
    bool is_mpi = false;
    bool is_poll = false;          // MPI_Test, MPI_Iprobe and their kin
    bool is_probe = false;         // MPI_Probe and MPI_Mprobe
    bool waits_for_ranks = false;  // an MPI call that can be charged a wait state
    bool is_gpu_copy = false;      // or a memset
    bool is_gpu_idle = false;      // on a stream, it is no work: Score-P can mark the idle time
    bool releases_lock = false;
    bool starts_mpi = false;
    bool ends_mpi = false;
    bool is_program = false;  // spans a whole process or thread, and says nothing about it
    std::uint32_t id = 0;     // OTF2's
    std::string description;  // of a function that trace-run sampled, its module
};

struct Context {
    Index region = none;
    Index source = none;  // the line within that region
    Index parent = none;  // always a lower index
    // Itself, or one whose path also has the inlined functions and what a traced call called.
    Index whole = none;
    bool is_inlined = false;
};

struct Property {
    std::string name;
    std::string value;
};

struct SystemNode {
    std::string name;
    std::string kind;  // OTF2's class: "node", "CUDA Device"
    Index parent = none;
    std::vector<Property> properties;
};

struct Process {
    std::string name;
    std::optional<std::uint32_t> rank;
    Index node = none;
    Index main_thread = none;
    Index world = none;  // its MPI_COMM_WORLD, of which a trace of several jobs has several
};

struct Location {
    enum class Kind : std::uint8_t { thread, stream, other };

    std::uint64_t id = 0;  // OTF2's
    std::string name;
    Kind kind = Kind::other;
    Index process = none;      // for a stream, the one that feeds it
    Index node = none;         // for a stream, its device if the trace defines devices
    std::uint32_t thread = 0;  // among its process's locations of this kind; 0 is the main thread
    Index ranges_of = none;    // the thread whose NVTX ranges it holds; it is then no thread itself
    std::uint64_t declared_events = 0;
    bool has_events = false;  // even if it declares none
    std::string group;        // the name of its location group
    std::vector<Property> properties;
};

struct Communicator {
    std::string name;
    Index members = none;  // in `groups`; none if each process is alone in it
    Index remote = none;   // the other side of an inter-communicator
    Index names = none;    // the group that records' ranks count in, if that is not `members`
};

struct Window {
    std::string name;
    Index communicator = none;
};

struct IoHandle {
    std::string path;    // its file's, or else its own name
    bool inner = false;  // opened by a higher layer, which counts the same bytes
};

struct Metric {
    std::string name;
    std::string unit;
    Index process = none;  // whom it describes, if that is not its recorder
};

struct Definitions {
    Time length = 0;  // as declared
    std::vector<std::string> strings;
    std::vector<std::string> attributes;  // their names
    std::vector<std::string> parameters;  // their names
    std::vector<SourceLine> sources;
    std::vector<Region> regions;  // those that are defined alike are one
    std::vector<Context> contexts;
    std::vector<Time> sample_periods;  // of each interrupt generator; 0 if it does not count time
    std::vector<SystemNode> nodes;
    std::vector<Process> processes;
    std::vector<Location> locations;
    std::vector<std::vector<Index>> groups;  // of locations
    std::vector<Communicator> communicators;
    std::vector<Window> windows;
    std::vector<std::string> files;
    std::vector<IoHandle> handles;
    std::vector<Metric> metrics;  // one for each member of a class or an instance
    std::uint32_t ranks = 0;

    // none if the trace has no such attribute.
    [[nodiscard]] Index attribute(std::string_view name) const;

    [[nodiscard]] std::optional<std::uint32_t> rank_of(Index location) const {
        return processes[locations[location].process].rank;
    }
    [[nodiscard]] bool is_main_thread(Index location) const {
        return processes[locations[location].process].main_thread == location;
    }

    // The main thread of a rank, or of any process if there are no ranks.
    [[nodiscard]] bool is_principal(Index location) const {
        return is_main_thread(location) && (ranks == 0 || rank_of(location));
    }
    // Sorted.
    [[nodiscard]] std::vector<std::uint32_t> ranks_without_events() const;
    // The ranks on the communicator's own side; at least 1.
    [[nodiscard]] std::size_t size_of(Index communicator) const;
    // The same for all streams of one GPU.
    [[nodiscard]] std::pair<Index, Index> device_of(Index stream) const;

    // "rank 3", "rank 3 thread 1", "rank 0 CUDA[0:7]", "process 2".
    [[nodiscard]] std::string describe(Index location) const;
};

// Fills in the region's activity and what follows it, from its role and paradigm, or from its name
// where the writer gave none.
void classify(Region& region);

// "solver.c:88", or nothing.
std::string short_source(const SourceLine& source);

// "halo (halo.c:12)", or whichever of the two is not empty.
std::string site_text(std::string_view caller, std::string_view place);

}  // namespace trace_run::report
