// The references that are the same in every archive, and so need no mapping.
#pragma once

#include <fcntl.h>
#include <otf2/otf2.h>

#include <array>
#include <initializer_list>
#include <utility>

namespace trace_run::output {

enum class Attribute : OTF2_AttributeRef {
    call_site,
    folded_calls,
    time_in_calls,
    mixed_polls,
    unfinished,
    process_id,
    thread_id,
    offset,
    folded_bytes,
    allocation_size,
    result_address,
    argument_address,
    deallocation_size,
    cpu_time,
    correlation,
    awaited_stream,
    gpu_start,
    gpu_duration,
    stream,
    graph,
    grid_x,
    grid_y,
    grid_z,
    block_x,
    block_y,
    block_z,
    registers,
    static_shared,
    dynamic_shared,
    bytes,
    source_memory,
    target_memory,
    source_device,
    target_device,
};

struct AttributeDefinition {
    const char* name;
    const char* description;
    OTF2_Type type = OTF2_TYPE_UINT64;
};

inline constexpr auto attribute_definitions = std::to_array<AttributeDefinition>({
    {"call site", "Where the call was made", OTF2_TYPE_SOURCE_CODE_LOCATION},
    {"folded calls", "The number of empty polls that this interval stands for"},
    {"time in calls", "Nanoseconds spent inside those polls"},
    {"mixed polls", "Some of the polls were calls of other functions"},
    {"unfinished", "The call never returned"},
    {"ProcessId", "Process identifier"},
    {"ThreadId", "Thread identifier"},
    {"Offset", "Position in the file"},
    {"folded bytes", "This operation stands for earlier calls that were too short to be events"},
    {"ALLOCATION_SIZE", "Bytes allocated"},
    {"RESULT_ADDRESS", "Address of the new block"},
    {"ARGUMENT_ADDRESS", "Address of the block that is given back"},
    {"DEALLOCATION_SIZE", "Bytes given back"},
    {"CPU time", "Nanoseconds that the sample stands for, where that is not its timer's period"},
    {"correlation id", "The same for a CUDA call and the work that it launched, within a process"},
    {"awaited stream", "The CUDA stream that the call waited for"},
    {"GPU start", "The start as CUPTI gave it, in nanoseconds of the node's monotonic clock"},
    {"GPU duration", "The nanoseconds that CUPTI measured"},
    {"stream", "The CUDA stream, where several share the location"},
    {"graph", "The CUDA graph that this is a node of"},
    {"grid x", "Blocks in the grid"},
    {"grid y", "Blocks in the grid, if not 1"},
    {"grid z", "Blocks in the grid, if not 1"},
    {"block x", "Threads in a block"},
    {"block y", "Threads in a block, if not 1"},
    {"block z", "Threads in a block, if not 1"},
    {"registers per thread", "Registers that the kernel needs"},
    {"static shared memory", "Bytes for each block, if any"},
    {"dynamic shared memory", "Bytes for each block, if any"},
    {"bytes", "Bytes copied or set"},
    {"source memory", "The kind of memory that is read", OTF2_TYPE_STRING},
    {"target memory", "The kind of memory that is written", OTF2_TYPE_STRING},
    {"source device", "The Identity of a device, or host, or unknown", OTF2_TYPE_STRING},
    {"target device", "The Identity of a device, or host, or unknown", OTF2_TYPE_STRING},
});

// Properties of calling contexts.
inline constexpr const char* whole_path_property = "WHOLE PATH";
inline constexpr const char* inlined_property = "INLINED";

// In a part's own archive the group is 0.
constexpr OTF2_LocationRef lane_location(std::uint32_t lane, std::uint32_t group = 0) {
    return std::uint64_t{lane} << 32 | group;
}

inline constexpr OTF2_MetricRef heap_metric = 0;
inline constexpr OTF2_MetricRef gpu_memory_metric = 1;
// In a part's events, each of its functions has a number for the case that it is a counter.
constexpr OTF2_MetricRef counter_metric(std::uint32_t function) { return 2 + function; }

// A mapping table must fit in one chunk, so events name no more of a part's files than this.
inline constexpr std::size_t most_mapped_files = std::size_t{1} << 20;

// In a part's events, the threads of the process are one communicator, and MPI's follow.
inline constexpr OTF2_CommRef thread_contingent = 0;
constexpr OTF2_CommRef comm_reference(std::uint32_t index) { return index + 1; }

// Distinct for all locks within 16 GiB of each other. libgomp's take four bytes.
constexpr std::uint32_t lock_id(std::uint64_t address) {
    return static_cast<std::uint32_t>(address >> 2 ^ address >> 34);
}

// The flags of open(2), in OTF2's terms.

inline OTF2_IoAccessMode access_mode(std::uint32_t flags) {
    switch (flags & O_ACCMODE) {
        case O_RDONLY: return OTF2_IO_ACCESS_MODE_READ_ONLY;
        case O_WRONLY: return OTF2_IO_ACCESS_MODE_WRITE_ONLY;
        default: return OTF2_IO_ACCESS_MODE_READ_WRITE;
    }
}

inline std::uint32_t translate_flags(
    std::uint32_t flags, std::initializer_list<std::pair<std::uint32_t, std::uint32_t>> pairs) {
    std::uint32_t result = 0;
    for (const auto& [theirs, ours] : pairs) result |= (flags & theirs) == theirs ? ours : 0;
    return result;
}

inline OTF2_IoCreationFlag creation_flags(std::uint32_t flags) {
    return translate_flags(flags, {{O_CREAT, OTF2_IO_CREATION_FLAG_CREATE},
                                   {O_TRUNC, OTF2_IO_CREATION_FLAG_TRUNCATE},
                                   {O_DIRECTORY, OTF2_IO_CREATION_FLAG_DIRECTORY},
                                   {O_EXCL, OTF2_IO_CREATION_FLAG_EXCLUSIVE},
                                   {O_NOCTTY, OTF2_IO_CREATION_FLAG_NO_CONTROLLING_TERMINAL},
                                   {O_NOFOLLOW, OTF2_IO_CREATION_FLAG_NO_FOLLOW},
                                   {O_PATH, OTF2_IO_CREATION_FLAG_PATH},
                                   {O_TMPFILE, OTF2_IO_CREATION_FLAG_TEMPORARY_FILE}});
}

inline OTF2_IoStatusFlag status_flags(std::uint32_t flags) {
    return translate_flags(flags, {{O_CLOEXEC, OTF2_IO_STATUS_FLAG_CLOSE_ON_EXEC},
                                   {O_APPEND, OTF2_IO_STATUS_FLAG_APPEND},
                                   {O_NONBLOCK, OTF2_IO_STATUS_FLAG_NON_BLOCKING},
                                   {O_ASYNC, OTF2_IO_STATUS_FLAG_ASYNC},
                                   {O_SYNC, OTF2_IO_STATUS_FLAG_SYNC},
                                   {O_DSYNC, OTF2_IO_STATUS_FLAG_DATA_SYNC},
                                   {O_DIRECT, OTF2_IO_STATUS_FLAG_AVOID_CACHING},
                                   {O_NOATIME, OTF2_IO_STATUS_FLAG_NO_ACCESS_TIME}});
}

}  // namespace trace_run::output
