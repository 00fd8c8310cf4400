// The records of stream 0, which belongs to the whole process. A definition reaches the log before
// any chunk that uses it. Numbers of each kind start at 1; 0 means none.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

#include "journal/events.hpp"
#include "journal/function.hpp"
#include "journal/settings.hpp"

namespace trace_run::journal {

enum class ThreadKind : std::uint8_t {
    main,
    created,   // by a call that the trace shows
    orphan,    // by one that it does not
    library,   // inside a traced call, for the library's own use
    handlers,  // no thread: what signal handlers did while they interrupted the tracer
    gpu,       // no thread: what the GPUs did
};

// How a communicator came to be, which with its parent and members identifies it in the merge.
enum class CommOrigin : std::uint8_t {
    world,
    self,
    derived,  // by a call that is collective over its parent
    grouped,  // by a call that only its members make
    foreign,  // it reaches processes of another job
    team,     // not MPI's, and in no journal: OpenMP threads
};

enum class NameOf : std::uint8_t { comm, window, thread };
enum class SamplerKind : std::uint8_t { none, posix_timer, perf_event };

namespace definition {

// The first record of a journal.
struct Identity {
    std::string_view host;
    std::string_view boot_id;
    std::string_view live_path;  // empty if the live file lies beside the log
    std::uint32_t pid;
    std::uint32_t parent_pid;
    std::uint64_t birth;  // the start time in /proc/PID/stat
    bool counter;         // ticks are the cycle counter's, not CLOCK_MONOTONIC's nanoseconds
    std::uint64_t time_namespace;
    std::uint64_t wall_minus_monotonic_ns;
    Mode mode;
    ApiSet apis;
    bool windowed;
    bool filters_communication;
};
// The process starts, or executes another program. Each argument ends with a zero byte.
struct Image {
    Ticks time;
    std::string_view path;
    std::string_view arguments;
};
struct Thread {
    std::uint32_t stream;
    std::uint32_t slot;
    std::uint32_t tid;
    ThreadKind kind;
    Ticks time;
};
struct Function {
    std::uint32_t id;
    Api api;
    Role role;
    std::string_view name;
};
struct Module {
    std::uint32_t id;
    std::uint64_t bias;
    std::string_view path;
    std::string_view build_id;
};
// Events are recorded, or not, from here on. Totals always are.
struct Recording {
    Ticks time;
    bool on;
};
struct Name {
    NameOf kind;
    std::uint32_t id;
    std::string_view text;
};
// `status` is as wait(2) has it.
struct ChildEnded {
    std::uint32_t pid;
    std::uint32_t status;
    Ticks time;
};
// Something that the user should know, as a sentence.
struct Note {
    std::string_view text;
};

// Written before MPI_Init from what the launcher says, and again after it.
struct Rank {
    std::uint64_t job_key;
    std::uint32_t rank;
    std::uint32_t size;
    Ticks time;
};
// Appends world ranks first, first + stride, ... to a group.
struct GroupRun {
    std::uint32_t group;
    std::uint32_t first;
    std::int64_t stride;
    std::uint32_t count;
};
struct Comm {
    std::uint32_t id;
    CommOrigin origin;
    std::uint32_t parent;
    std::uint64_t tag;
    std::uint32_t group;
    std::uint32_t remote_group;
};
struct Window {
    std::uint32_t id;
    std::uint32_t comm;
};

// Version 1 only: communication that was over before the window of --delay opened.
struct EarlyMessages {
    std::uint32_t comm;
    std::uint32_t peer;
    std::uint32_t tag;
    std::uint64_t sent;
    std::uint64_t received;
};
struct EarlyCollectives {
    NameOf kind;
    std::uint32_t id;
    std::uint64_t count;
};

struct File {
    std::uint32_t id;
    std::string_view path;
};
// `flags` are those of open(2).
struct Handle {
    std::uint32_t id;
    std::uint32_t file;
    IoLayer layer;
    std::uint32_t flags;
    std::uint32_t parent;
    std::uint32_t comm;
};

// Blocks that were still allocated at exit.
struct Unfreed {
    std::uint32_t function;
    std::uint32_t module;
    std::uint64_t address;
    std::uint64_t blocks;
    std::uint64_t bytes;
    bool estimated;
};
// The timer of one thread. Its period is longer than asked for where the kernel can do no better.
struct Sampler {
    std::uint32_t stream;
    SamplerKind kind;
    std::uint32_t asked_hz;
    std::uint64_t period_ns;
    std::uint32_t error;  // why it has no timer, or not the kind that was wanted
};

// A Function that the program or its interpreter has named.
struct NamedFunction {
    std::uint32_t id;
    Api api;
    Role role;
    std::string_view name;
    std::string_view file;
    std::uint32_t line;
};
// The program has paused the tracing, or resumed it.
struct Paused {
    Ticks time;
    bool is_paused;
};

}  // namespace definition

// A record's position here is its tag: only append.
using Definition = std::variant<
    definition::Identity, definition::Image, definition::Thread, definition::Function,
    definition::Module, definition::Recording, definition::Name, definition::ChildEnded,
    definition::Note, definition::Rank, definition::GroupRun, definition::Comm, definition::Window,
    definition::EarlyMessages, definition::EarlyCollectives, definition::File, definition::Handle,
    definition::Unfreed, definition::Sampler, definition::GpuDevice, definition::GpuContext,
    definition::GpuName, definition::GpuLosses, definition::NamedFunction, definition::Paused>;

}  // namespace trace_run::journal
