// OpenMP's constructs in a journal.
//
// A construct is a site of Api::openmp. Its address is a return address, or one more than the start
// of the function that the compiler has made of its body. Constructs nest to any depth, and among
// the open calls only while the thread waits in one: such a call has `waiting_frame`.
//
// In the totals of such a site, `bytes_out` is the ticks that it waited for locks, or for a
// parallel region those spent in its barriers; `bytes_in` counts the waits for locks. A node of a
// call path has the construct's address (see node_address), and its function in `function_offset`.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace trace_run::journal {
namespace openmp {

// Journals name these by `names`, so the order is free.
enum class Construct : std::uint8_t {
    parallel,
    teams,
    loop,
    sections,
    single,
    single_body,
    workshare,
    master,
    taskloop,
    task,
    task_creation,
    critical_body,
    ordered_body,
    unset_lock,
    unset_nest_lock,
    test_lock,
    test_nest_lock,
    // In the rest the thread waits: first for other threads or for tasks, then for locks.
    barrier,
    implicit_barrier,
    taskwait,
    taskgroup,
    critical,
    ordered,
    set_lock,
    set_nest_lock,
};

// As Score-P has them.
inline constexpr auto names = std::to_array<std::string_view>({
    "!$omp parallel",
    "!$omp teams",
    "!$omp for",
    "!$omp sections",
    "!$omp single",
    "!$omp single sblock",
    "!$omp workshare",
    "!$omp master",
    "!$omp taskloop",
    "!$omp task",
    "!$omp create task",
    "!$omp critical sblock",
    "!$omp ordered sblock",
    "omp_unset_lock",
    "omp_unset_nest_lock",
    "omp_test_lock",
    "omp_test_nest_lock",
    "!$omp barrier",
    "!$omp implicit barrier",
    "!$omp taskwait",
    "!$omp taskgroup",
    "!$omp critical",
    "!$omp ordered",
    "omp_set_lock",
    "omp_set_nest_lock",
});
static_assert(names.size() == static_cast<std::size_t>(Construct::set_nest_lock) + 1);

constexpr bool is_wait(Construct kind) { return kind >= Construct::barrier; }
constexpr bool is_lock_wait(Construct kind) { return kind >= Construct::critical; }

// In a result, a directive's name goes on with this and its place.
inline constexpr std::string_view place_mark = " @";
constexpr bool is_directive(std::string_view name) { return name.starts_with("!$omp "); }

// `name` may have its place. An unknown one is taken for a block without further meaning.
constexpr Construct construct_named(std::string_view name) {
    name = name.substr(0, name.find(place_mark));
    for (std::size_t index = 0; index < names.size(); ++index) {
        if (names[index] == name) return static_cast<Construct>(index);
    }
    return Construct::workshare;
}

// The `object` of a parallel region's site on the threads that did not open it.
inline constexpr std::uint32_t as_worker = 1;

// Several constructs may have one address and one parent.
inline constexpr unsigned address_bits = 56;
constexpr std::uint64_t node_address(Construct kind, std::uint64_t address) {
    return address | std::uint64_t{static_cast<std::uint8_t>(kind)} << address_bits;
}
constexpr std::uint64_t address_in_node(std::uint64_t address) {
    return address & ((std::uint64_t{1} << address_bits) - 1);
}

// Above every stack, so that whatever the runtime calls meanwhile lies within.
inline constexpr std::uint64_t waiting_frame = ~std::uint64_t{0};
// The same for a worker at the end of a parallel region; journal/parking.hpp has more.
inline constexpr std::uint64_t parked_frame = waiting_frame - 1;

constexpr bool is_waiting_frame(std::uint64_t frame) { return frame >= parked_frame; }

}  // namespace openmp

namespace event {

struct OmpEnter {
    std::uint32_t site;
    std::uint32_t path;  // plus one
    std::uint64_t gap;
};
// `is_done` is false for an untied task that is put aside.
struct OmpLeave {
    std::uint64_t gap;
    bool is_done;
};
// The thread is about to open a parallel region.
struct OmpFork {
    std::uint64_t gap;
    std::uint32_t requested;
};
// Directly before the OmpEnter of a parallel region. The first four tell a process's teams apart.
struct OmpTeam {
    std::uint32_t primary;  // its stream
    std::uint32_t pool;     // stands for the runtime and the level of nesting
    std::uint32_t epoch;
    std::uint32_t size;
    std::uint32_t number;  // of this thread in it
};
// Directly before the OmpEnter of a task or its creation. `generation` is 0 if that was folded.
struct OmpTask {
    std::uint32_t creator;
    std::uint32_t generation;
};
// Within the open construct. A release comes directly before its OmpLeave.
struct OmpLock {
    std::uint64_t gap;
    std::uint64_t address;
    std::uint32_t order;
    bool is_acquired;
};

}  // namespace event
}  // namespace trace_run::journal
