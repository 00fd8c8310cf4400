// The records of a thread's stream. docs/journal.md describes the format as a whole.
//
// Times are ticks of the process's clock. A `gap` counts from the last time that the stream named.
// A call is written when it returns, as one Call. If something has to be recorded while it is still
// running, it is announced by an Enter and later ended by a Leave. Details come directly before the
// Call or Leave that they belong to.
#pragma once

#include <cstdint>
#include <variant>

#include "journal/gpu.hpp"
#include "journal/openmp.hpp"

namespace trace_run::journal {

using Ticks = std::uint64_t;

enum class CollectiveOp : std::uint8_t {
    barrier,
    bcast,
    gather,
    gatherv,
    scatter,
    scatterv,
    allgather,
    allgatherv,
    alltoall,
    alltoallv,
    alltoallw,
    allreduce,
    reduce,
    reduce_scatter,
    scan,
    exscan,
    reduce_scatter_block,
    create_handle,
    destroy_handle,
    create_and_allocate,
    destroy_and_deallocate,
};

// A collective's root is a rank plus root::first_rank, or one of these.
namespace root {
inline constexpr std::uint32_t none = 0;
inline constexpr std::uint32_t self = 1;        // MPI_ROOT
inline constexpr std::uint32_t this_group = 2;  // MPI_PROC_NULL
inline constexpr std::uint32_t first_rank = 3;
}  // namespace root

// What a collective proves about the order of events on different ranks.
namespace order {
inline constexpr std::uint8_t gives = 1;  // it began before every taker ended
inline constexpr std::uint8_t takes = 2;
}  // namespace order

enum class RmaKind : std::uint8_t { put, get, accumulate, fetch_accumulate, compare_and_swap };
enum class RmaSyncKind : std::uint8_t {
    lock_shared,
    lock_exclusive,
    unlock,
    flush,
    flush_local,
    memory,
    post,
    start,
    complete,
    wait,
};
// An RMA target is a rank plus one, or this.
inline constexpr std::uint32_t all_targets = 0;

enum class IoLayer : std::uint8_t { posix, stdio, mpi };
enum class IoMode : std::uint8_t { read, write, flush };

namespace event {

// Starts a chunk.
struct Time {
    Ticks ticks;
};
// Gives a site index its meaning, before its first use in each chunk.
struct Site {
    std::uint32_t index;
    std::uint32_t function;
    std::uint32_t module;
    std::uint64_t address;
    std::uint32_t object;
};
struct Call {
    std::uint32_t site;
    Ticks gap;
    Ticks duration;
};
struct Enter {
    std::uint32_t site;
    Ticks gap;
};
// `returned` is false if the program left the call by a jump, an exception or cancellation.
struct Leave {
    Ticks gap;
    bool returned;
};
// A run of polls that found nothing. `mixed`: not all were calls of the site's function.
struct Polls {
    std::uint32_t site;
    Ticks gap;
    Ticks duration;
    std::uint64_t count;
    Ticks in_calls;
    bool mixed;
};
// The previous chunk was being appended to the log. This does not move the stream's time.
struct Flush {
    Ticks start;
    Ticks duration;
};
struct ThreadCreated {
    Ticks gap;
    std::uint32_t stream;
};
struct Heap {
    Ticks gap;
    std::uint64_t bytes;
};
// `path` is the innermost node. This does not move the stream's time. `early`: a call or a run of
// polls had begun, whose record is still to come.
struct Sample {
    std::uint32_t path;
    Ticks gap;
    bool early;
    std::uint64_t cpu_ns;  // that it stands for; 0 for one period of the thread's timer
};

// Details. Peers and roots are ranks in the communicator.
struct Send {
    std::uint32_t comm;
    std::uint32_t peer;
    std::uint32_t tag;
    std::uint64_t bytes;
};
struct Receive {
    std::uint32_t comm;
    std::uint32_t peer;
    std::uint32_t tag;
    std::uint64_t bytes;
};
struct SendStart {
    std::uint32_t comm;
    std::uint32_t peer;
    std::uint32_t tag;
    std::uint64_t bytes;
    std::uint64_t request;
};
struct SendDone {
    std::uint64_t request;
};
struct ReceiveStart {
    std::uint64_t request;
};
struct ReceiveDone {
    std::uint32_t comm;
    std::uint32_t peer;
    std::uint32_t tag;
    std::uint64_t bytes;
    std::uint64_t request;
};
struct Cancelled {
    std::uint64_t request;
};
// `ordinal` numbers the collectives of a communicator from 0. With a `request`, this ends the
// non-blocking collective that a CollectiveStart began.
struct Collective {
    CollectiveOp op;
    std::uint32_t comm;
    std::uint32_t root;
    std::uint64_t sent;
    std::uint64_t received;
    std::uint64_t ordinal;
    std::uint8_t order;
    std::uint64_t request;
};
struct CollectiveStart {
    std::uint32_t comm;
    std::uint64_t ordinal;
    std::uint64_t request;
};
// These two lie inside the Collective that follows.
struct CommCreated {
    std::uint32_t comm;
};
struct CommFreed {
    std::uint32_t comm;
};

struct WindowCollective {
    CollectiveOp op;
    std::uint32_t window;
    std::uint64_t ordinal;
};
struct RmaTransfer {
    RmaKind kind;
    std::uint32_t window;
    std::uint32_t target;
    std::uint64_t sent;
    std::uint64_t received;
    std::uint64_t request;
};
struct RmaDone {
    std::uint32_t window;
    std::uint64_t request;
};
// From `post` on, `target` is a group.
struct RmaSync {
    RmaSyncKind kind;
    std::uint32_t window;
    std::uint32_t target;
};

// `flags` are those of open(2).
struct Opened {
    std::uint32_t handle;
    std::uint32_t flags;
};
struct Duplicated {
    std::uint32_t handle;
    std::uint32_t copy;
};
struct Closed {
    std::uint32_t handle;
};
struct Seek {
    std::uint32_t handle;
    std::int64_t offset;
    std::uint8_t whence;
    std::uint64_t result;
};
struct Deleted {
    IoLayer layer;
    std::uint32_t file;
};
// `done` and `offset` are one more than their value, and 0 after a failure or without an offset.
// With a `request` the transfer goes on until an IoDone.
struct IoTransfer {
    std::uint32_t handle;
    IoMode mode;
    bool collective;
    std::uint64_t asked;
    std::uint64_t done;
    std::uint64_t offset;
    std::uint64_t request;
};
// The usual IoTransfer, in half the room: blocking, without an offset, and all that was asked.
struct IoWhole {
    std::uint32_t handle;
    IoMode mode;
    std::uint64_t bytes;
};
// What the folded calls on a handle have moved since the last such record.
struct IoFolded {
    std::uint32_t handle;
    IoMode mode;
    std::uint64_t bytes;
};
struct IoDone {
    std::uint32_t handle;
    std::uint64_t done;
    std::uint64_t request;
};

struct ThreadJoined {
    std::uint32_t stream;
};
struct LockAcquired {
    std::uint64_t address;
    std::uint32_t order;
};
struct LockReleased {
    std::uint64_t address;
    std::uint32_t order;
};
struct Allocated {
    std::uint64_t address;
    std::uint64_t bytes;
};
struct Freed {
    std::uint64_t address;
    std::uint64_t bytes;
};

// No detail: until its next Site record, the calls from `site` have this path, which ends in the
// call's own node.
struct CallPath {
    std::uint32_t site;
    std::uint32_t path;
};
// Like Site, for a node of a call path (journal/paths.hpp). Its parent is described before it.
struct PathNode {
    std::uint32_t index;
    std::uint32_t function;
    std::uint32_t module;
    std::uint64_t address;
    std::uint32_t parent;  // plus one
    std::uint64_t function_offset;
};

// Regions nest among themselves to any depth. They need not nest with calls.
struct RegionEnter {
    std::uint32_t site;
    Ticks gap;
};
struct RegionLeave {
    Ticks gap;
};
struct CounterValue {
    std::uint32_t site;
    Ticks gap;
    std::uint64_t bits;  // of a double
};
// This thread has paused the tracing, or resumed it.
struct Switched {
    Ticks gap;
    bool is_on;
};
// A detail: so many messages of this channel went unrecorded before the next one.
struct Skipped {
    std::uint32_t comm;
    std::uint32_t peer;
    std::uint32_t tag;
    bool is_send;
    std::uint64_t count;
};

}  // namespace event

// A record's position here is its tag: only append.
using Event = std::variant<
    event::Time, event::Site, event::Call, event::Enter, event::Leave, event::Polls, event::Flush,
    event::ThreadCreated, event::Heap, event::Sample, event::Send, event::Receive, event::SendStart,
    event::SendDone, event::ReceiveStart, event::ReceiveDone, event::Cancelled, event::Collective,
    event::CollectiveStart, event::CommCreated, event::CommFreed, event::WindowCollective,
    event::RmaTransfer, event::RmaDone, event::RmaSync, event::Opened, event::Duplicated,
    event::Closed, event::Seek, event::Deleted, event::IoTransfer, event::IoDone,
    event::ThreadJoined, event::LockAcquired, event::LockReleased, event::Allocated, event::Freed,
    event::CallPath, event::IoFolded, event::PathNode, event::IoWhole, event::GpuCall,
    event::RangePush, event::RangePop, event::RangeMark, event::RangeStart, event::RangeEnd,
    event::GpuClock, event::GpuWork, event::KernelShape, event::GpuTransfer, event::CopyAddresses,
    event::GpuMemory, event::RegionEnter, event::RegionLeave, event::CounterValue, event::Switched,
    event::Skipped, event::OmpEnter, event::OmpLeave, event::OmpFork, event::OmpTeam,
    event::OmpTask, event::OmpLock>;

}  // namespace trace_run::journal
