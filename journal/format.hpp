// The layout of a journal's two files. docs/journal.md describes the format as a whole.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "journal/events.hpp"

namespace trace_run::journal {

inline constexpr std::uint32_t format_version = 2;
// Later versions have only added records, and so read the earlier ones.
inline constexpr std::uint32_t oldest_format_version = 1;

// Starts the log, the live file and a snapshot.
struct FileHeader {
    std::array<char, 12> magic{'t', 'r', 'a', 'c', 'e', '-', 'r', 'u', 'n', ' ', 'j', '\n'};
    std::uint32_t version = format_version;
};

// One moment on both of the process's clocks. Two of them give the length of a tick.
struct ClockPoint {
    Ticks ticks;
    std::uint64_t monotonic_ns;
};

enum class Ending : std::uint32_t {
    none,    // it is running, or was killed without notice
    exit,    // `status` is the exit status
    signal,  // `status` is the signal
    abort,   // it called MPI_Abort; `status` is the error code
    exec,    // it is executing another program, which has not taken up the journal
};

// Why events stopped early.
enum class Stop : std::uint32_t { none, max_size, disk_low, file_limit, write_failed };

// Numbers that the process hands out. They go on across exec.
enum class Counter : std::uint8_t { stream, function, module, group, comm, window, file, handle };

struct ProcessState {
    ClockPoint first_clock;
    ClockPoint last_clock;
    Ticks end_time;
    Ticks stop_time;
    Ticks seen_alive;         // by the writer or the sampler; dates the end of a killed job
    std::int64_t heap_bytes;  // as far as the threads have passed on their changes
    std::int64_t peak_heap_bytes;
    std::int64_t heap_blocks;
    std::uint64_t lost_calls;  // made by threads for which there was no room
    Ending ending;
    std::uint32_t status;
    std::uint32_t ending_stream;
    Stop stop;
    std::uint32_t stop_errno;
    std::uint32_t unused;
};

// The exact totals of one thread for one function, return address and object.
struct SiteTotals {
    std::uint64_t address;
    std::uint32_t key;  // stands for the function inside the process
    std::uint32_t object;
    std::uint64_t calls;
    std::uint64_t bytes_out;
    std::uint64_t bytes_in;
    std::uint64_t timed_calls;  // if fewer than `calls`, `ticks` is an estimate
    Ticks ticks;
    Ticks min_ticks;
    Ticks max_ticks;
    std::uint64_t events;  // how many of the calls are events in a trace without window or filter
    std::uint32_t function;
    std::uint32_t module;
    std::uint16_t index;
    std::uint16_t path;          // the index of its calls' node plus one (journal/paths.hpp)
    std::uint32_t described_in;  // one more than the last chunk that has its Site record

    // A value of `described_in`: the filter keeps these calls out of the stream.
    static constexpr std::uint32_t filtered = ~std::uint32_t{0};
};

struct OpenCall {
    Ticks start;
    std::uint64_t frame;  // where on the stack its wrapper lives
    std::uint32_t site;
    std::uint8_t announced;  // the stream has its Enter
    std::uint8_t inside;     // what it shows of the calls within it; the process's own business
    std::uint16_t awaited;   // how many things it waits for
};

// What a blocking MPI call waits for. `peer` and `tag` are negative for wildcards.
struct Awaited {
    enum class Kind : std::uint32_t { receive, send, collective, window };
    Kind kind;
    std::uint32_t comm;
    std::int32_t peer;
    std::int32_t tag;
};

// Empty polls that the stream does not have yet.
struct PollRun {
    std::uint64_t count;
    Ticks start;
    Ticks end;
    Ticks in_calls;
    std::uint32_t site;
    std::uint16_t mixed;
    std::uint16_t awaited;  // as in an OpenCall, by one of the latest polls
};

inline constexpr std::size_t max_open_calls = 12;
inline constexpr std::size_t max_awaited = 16;

struct ThreadState {
    std::uint32_t stream;  // 0 while the slot is free
    std::uint32_t depth;
    std::uint32_t chunk_bytes;  // only whole records count
    std::uint32_t chunk_number;
    std::uint32_t site_count;
    std::uint32_t totals_number;  // of its next block of totals
    std::int64_t heap_bytes;      // changes that the process's figures do not have yet
    std::int64_t heap_high;       // the largest that heap_bytes has been
    std::int64_t heap_blocks;
    Ticks end_time;  // 0 while the thread runs
    PollRun polls;
    std::array<OpenCall, max_open_calls> calls;
    std::array<Awaited, max_awaited> awaited;  // by the innermost call
};

// The live file: a header, then a slot for each thread. It is sparse; space is reserved before use.

inline constexpr std::size_t definitions_capacity = 15 * std::size_t{1024};
inline constexpr std::size_t chunk_capacity = 256 * std::size_t{1024};
inline constexpr std::size_t site_capacity = 8192;

struct LiveHeader {
    FileHeader file;
    ProcessState process;
    std::uint64_t log_bytes;  // only whole blocks count
    std::uint64_t granted_bytes;
    std::uint32_t slot_count;
    std::uint32_t definition_bytes;
    std::uint32_t definitions_number;
    std::uint32_t writer_pid;
    std::uint32_t writer_beats;  // rises while the writer is at work
    std::uint8_t closed;         // the log has everything
    std::uint8_t expendable;     // it has done nothing but prepare an exec
    std::uint16_t unused;
    std::array<std::uint32_t, 16> counters;
    std::array<std::byte, definitions_capacity> definitions;
};

struct Slot {
    alignas(64) ThreadState state;
    alignas(4096) std::array<std::byte, chunk_capacity> chunk;
    std::array<SiteTotals, site_capacity> sites;
};

// Both are multiples of the largest page size.
inline constexpr std::size_t first_slot_offset = 64 * std::size_t{1024};
inline constexpr std::size_t slot_stride = 1088 * std::size_t{1024};

constexpr std::uint64_t slot_offset(std::uint32_t slot) {
    return first_slot_offset + slot * slot_stride;
}

// Bytes of the live file that are locked (F_OFD_SETLK) for as long as their owner lives.
inline constexpr int process_lock_byte = 0;
inline constexpr int writer_lock_byte = 1;

// The log: a file header, then blocks.

enum class BlockKind : std::uint32_t {
    records,  // a chunk of events, or of definitions in stream 0
    totals,   // SiteTotals
    thread,   // ThreadState: the stream ends
    process,  // ProcessState
    end,      // ProcessState: the journal ends
};

struct BlockHeader {
    static constexpr std::uint32_t expected_magic = 0x4b4c42f7;

    std::uint32_t magic;
    BlockKind kind;
    std::uint32_t stream;
    std::uint32_t number;  // counts the stream's blocks of this kind, so that repeats and gaps show
    std::uint32_t size;
    std::uint32_t checksum;  // of the five fields above and the payload
};

inline constexpr std::size_t sites_per_block = 512;
inline constexpr std::size_t max_block_size = chunk_capacity;

static_assert(sizeof(ProcessState) == 112 && sizeof(SiteTotals) == 96 &&
              sizeof(ThreadState) == 640 && sizeof(BlockHeader) == 24);
static_assert(site_capacity < UINT16_MAX);
static_assert(sizeof(LiveHeader) <= 16 * std::size_t{1024} && sizeof(Slot) <= slot_stride);

}  // namespace trace_run::journal
