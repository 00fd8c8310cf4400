// The part of OMPT, OpenMP's interface for tools, that we use. The standard fixes these numbers and
// signatures, so the build needs no runtime's header.
#pragma once

#include <cstdint>

#include "interpose/openmp/team.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::openmp::ompt {

// A word that the runtime keeps for the tool with each region and task.
using Data = std::uint64_t;

using Function = void (*)();
using Lookup = Function (*)(const char* name);

struct Tool {
    int (*initialize)(Lookup lookup, int initial_device, Data* data);
    void (*finalize)(Data* data);
    Data data;
};
using StartTool = Tool* (*)(unsigned version, const char* runtime);

enum class Event : int {
    parallel_begin = 3,
    parallel_end = 4,
    task_create = 5,
    task_schedule = 6,
    implicit_task = 7,
    sync_region_wait = 16,
    mutex_released = 17,
    work = 20,
    masked = 21,
    sync_region = 23,
    mutex_acquire = 26,
    mutex_acquired = 27,
    nest_lock = 28,
    reduction = 31,
    dispatch = 32,
};
inline constexpr std::size_t event_limit = 33;

using SetCallback = int (*)(Event event, Function callback);

enum class Endpoint : int { begin = 1, end = 2 };

enum class Sync : int {
    barrier = 1,
    implicit_barrier = 2,
    explicit_barrier = 3,
    runtimes_barrier = 4,
    taskwait = 5,
    taskgroup = 6,
    reduction = 7,
    worksharing_barrier = 8,
    parallel_barrier = 9,
    teams_barrier = 10,
};

enum class Work : int {
    loop = 1,
    sections = 2,
    single_executor = 3,
    single_other = 4,
    workshare = 5,
    distribute = 6,
    taskloop = 7,
    scope = 8,
    first_scheduled_loop = 10,
    last_scheduled_loop = 13,
};

enum class Mutex : int {
    lock = 1,
    test_lock = 2,
    nest_lock = 3,
    test_nest_lock = 4,
    critical = 5,
    atomic = 6,
    ordered = 7,
};

enum class TaskStatus : int { complete = 1, yield = 2, cancel = 3, detach = 4, switched = 7 };

inline constexpr int initial_task = 0x1;
inline constexpr int explicit_task = 0x4;
inline constexpr int league = 0x40000000;

// The word of a region that we record holds its Team, marked so that it cannot be mistaken for
// what another tool has put into the word of one that we do not.
inline constexpr Data team_mark = Data{0x7ea3} << 48;

inline Data data_for(const Team& team) { return reinterpret_cast<Data>(&team) ^ team_mark; }

inline Team* team_in(const Data* data) {
    const bool has_team = data != nullptr && *data >> 48 == team_mark >> 48;
    return has_team ? reinterpret_cast<Team*>(*data ^ team_mark) : nullptr;
}

}  // namespace trace_run::openmp::ompt

#pragma GCC visibility pop
