// What kind of thing a traced function does. The values are stored in journals: only append.
#pragma once

#include <cstdint>

namespace trace_run::journal {

enum class Role : std::uint8_t {
    function,
    point_to_point,
    barrier,
    one_to_all,
    all_to_one,
    all_to_all,
    other_collective,
    one_sided,
    atomic,
    file_io,
    file_metadata,
    stream_io,  // ISO C
    stream_metadata,
    allocate,
    reallocate,
    deallocate,
    map,  // anonymous memory, which is not heap
    unmap,
    thread_create,
    thread_wait,
    lock,
    wait,
    gpu_launch,
    gpu_sync,
    overhead,  // of the tracer
    kernel,    // these three are no calls, but work on a GPU
    gpu_copy,
    gpu_memset,
    range,  // these three are NVTX's: pushed and popped, started and ended, and a mere moment
    process_range,
    mark,
    frame,              // no function: a return address in a call path
    path_call,          // no function: the calls of one function under one call path
    region,             // that the program has named
    compiled_function,  // with -finstrument-functions; its site's address is its own, plus one
    script_function,
    counter,  // no call: the program has set a value
    pause,    // no call: the time in which nothing was recorded
};

constexpr bool is_gpu_work(Role role) { return role >= Role::kernel && role <= Role::gpu_memset; }
constexpr bool is_nvtx(Role role) { return role >= Role::range && role <= Role::mark; }
// The program's own code runs in these, and they are begun and ended rather than called.
constexpr bool is_region(Role role) {
    return role >= Role::region && role <= Role::script_function;
}

// A site's `object` tells apart calls that one place makes to one function. For file functions it
// is the file's number, for frames the parent frame's site plus one; the top bits are flags.
namespace object {
inline constexpr std::uint32_t under_mpi_io = 1U << 31;  // MPI did it for an MPI-IO call
inline constexpr std::uint32_t contended = 1U << 30;     // the lock was taken
// Not the program's: allocated inside another call, or an MPI call that is followed in a pause.
inline constexpr std::uint32_t inner = 1U << 29;
inline constexpr std::uint32_t number_mask = inner - 1;
}  // namespace object

}  // namespace trace_run::journal
