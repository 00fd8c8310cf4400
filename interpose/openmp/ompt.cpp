// Our OMPT tool, for LLVM's runtime and those derived from it, such as Intel's.
#include "interpose/openmp/ompt.hpp"

#include <link.h>

#include <optional>

#include "interpose/openmp/guest.hpp"
#include "interpose/openmp/hint.hpp"
#include "interpose/openmp/nest.hpp"
#include "preload/address_table.hpp"
#include "preload/hooks.hpp"
#include "preload/process.hpp"
#include "unwind/sampler/paths.hpp"

namespace trace_run::openmp::ompt {
namespace {

using guest::Region;
using guest::tell;

// Empty for a runtime that is part of the executable.
constinit preload::Extent runtime_code;
constinit Tool* guest_tool = nullptr;
// The ids of tasks while their words are the guest's, by the addresses of those.
constinit preload::AddressTable<TaskId> task_ids;

TaskId* id_in(Data* task) {
    if (task == nullptr) return nullptr;
    if (guest::is_present) return task_ids.find(reinterpret_cast<std::uintptr_t>(task));
    return *task != 0 ? task : nullptr;
}

// LLVM's runtime keeps a construct's return address in a word of the thread. Whoever leaves a
// critical section clears that of the thread which started the runtime, at any moment.
constinit thread_local bool may_lose_addresses __attribute__((tls_model("initial-exec"))) = false;

// From the stack, or null. It takes a microsecond, and so is only for where the runtime has failed.
[[gnu::noinline]] const void* find_caller() {
    std::array<unwind::StackFrame, 16> frames;
    if (runtime_code.start == 0) return nullptr;
    for (const auto& frame : std::span(frames.data(), unwind::capture_here(frames).depth)) {
        const auto* address = reinterpret_cast<const void*>(frame.address);
        if (!runtime_code.contains(address) && !unwind::is_tracer_code(frame.address))
            return address;
    }
    return nullptr;
}

const void* unless_lost(const void* caller) {
    return caller == nullptr && may_lose_addresses ? find_caller() : caller;
}

// For a construct with a block, whose beginning cannot be a function's last jump. The runtime may
// also give an address of its own, as it always does for a taskloop.
const void* caller_of_block(const void* caller) {
    return caller == nullptr || runtime_code.contains(caller) ? find_caller() : caller;
}

void fork_team(Data* region, unsigned requested, int flags, const void* caller) {
    const void* body = hint.take(Construct::parallel);
    const void* address = body != nullptr ? body : caller;
    const Recording nest;
    // Without an address it is the runtime's own, for one team of a league.
    if (nest && !nest->is_directly_in(Construct::teams)) address = unless_lost(address);
    if (nest && (flags & league) != 0) {
        nest->enter(Construct::teams, address);
    } else if (nest && address != nullptr) {
        if (runtime_code.contains(address)) address = nest->place_for(address);
        if (Team* team = nest->fork(address, requested, runtime_code)) {
            update(team->ends_spare_threads, false);
            update(team->shared_work, body != nullptr ? hint.shared_work : Construct::parallel);
            update(team->return_address, caller);
            if (caller == nullptr) team->found_address = find_caller();
            update<Data>(team->guest_data, 0);
            *region = data_for(*team);
        }
    }
}

void parallel_begin(Data* task, const void* frame, Data* region, unsigned requested, int flags,
                    const void* caller) {
    fork_team(region, requested, flags, caller);
    tell<Event::parallel_begin>(task, frame, Region{region}, requested, flags, caller);
}

void parallel_end(Data* region, Data* task, int flags, const void* caller) {
    tell<Event::parallel_end>(Region{region}, task, flags, caller);
    if (Team* team = team_in(region)) {
        record<&Nest::join>(*team);
    } else if ((flags & league) != 0) {
        record<&Nest::leave>(Construct::teams);
    }
}

// A worker's end is reported only when it is next woken.
void implicit_task(Endpoint endpoint, Data* region, Data* task, unsigned size, unsigned number,
                   int flags) {
    if (endpoint == Endpoint::begin && (flags & initial_task) == 0) {
        // Runtimes use the word again, and it must not pass for an explicit task's.
        if (!guest::is_present) *task = 0;
        if (Team* team = team_in(region))
            record<&Nest::begin_share>(*team, number, size, __builtin_dwarf_cfa());
    }
    tell<Event::implicit_task>(endpoint, Region{region}, task, size, number, flags);
}

// Before OpenMP 5.1, only the address tells the end of a region from that of a loop: the primary
// thread gets the region's, and a worker none.
bool ends_region(Sync kind, const Team* team, const void* caller) {
    if (kind != Sync::implicit_barrier)
        return kind == Sync::parallel_barrier || kind == Sync::teams_barrier;
    if (team == nullptr || team->primary != preload::local.thread) return caller == nullptr;
    if (caller != team->return_address) return false;
    if (caller != nullptr) return true;
    // The region's own was lost too.
    const void* found = find_caller();
    return found == nullptr || found == team->found_address;
}

void begin_barrier(const Recording& nest, Sync kind, const Data* region, const void* caller) {
    const Team* team = team_in(region);
    if (ends_region(kind, team, caller)) {
        if (team != nullptr) nest->arrive(*team);
        return;
    }
    const void* gomp_caller = hint.take(Construct::barrier);
    const bool is_explicit =
        gomp_caller != nullptr || kind == Sync::explicit_barrier || kind == Sync::barrier;
    nest->enter_barrier(is_explicit ? Construct::barrier : Construct::implicit_barrier,
                        gomp_caller != nullptr ? gomp_caller : unless_lost(caller));
}

void sync_region_wait(Sync kind, Endpoint endpoint, Data* region, Data* task, const void* caller) {
    if (endpoint != Endpoint::begin)
        tell<Event::sync_region_wait>(kind, endpoint, Region{region}, task, caller);
    // A worker is told that the last region has ended only when it is woken for the next.
    if (endpoint != Endpoint::begin && region == nullptr && caller == nullptr &&
        (kind == Sync::implicit_barrier || kind == Sync::parallel_barrier))
        return expect_release();
    if (const Recording nest; nest && (kind == Sync::taskwait || kind == Sync::taskgroup)) {
        const Construct wait = kind == Sync::taskwait ? Construct::taskwait : Construct::taskgroup;
        endpoint == Endpoint::begin ? nest->enter(wait, unless_lost(caller)) : nest->leave(wait);
    } else if (nest && kind != Sync::reduction) {
        endpoint == Endpoint::begin ? begin_barrier(nest, kind, region, caller)
                                    : nest->leave_barrier();
    }
    if (endpoint == Endpoint::begin)
        tell<Event::sync_region_wait>(kind, endpoint, Region{region}, task, caller);
}

std::optional<Construct> construct_of(Work kind) {
    switch (kind) {
        case Work::loop: return Construct::loop;
        case Work::sections: return Construct::sections;
        case Work::single_executor:
        case Work::single_other: return Construct::single;
        case Work::workshare: return Construct::workshare;
        case Work::taskloop: return Construct::taskloop;
        default: break;
    }
    const bool is_loop = kind >= Work::first_scheduled_loop && kind <= Work::last_scheduled_loop;
    return is_loop ? std::optional(Construct::loop) : std::nullopt;
}

void begin_work(const Recording& nest, Work kind, Construct construct, const void* caller) {
    // To LLVM's runtime, GCC's sections are a loop.
    const Team* team = construct == Construct::loop ? nest->team() : nullptr;
    if (team != nullptr && team->shared_work != Construct::parallel)
        return nest->enter(team->shared_work, team->address);
    if (const void* sections =
            construct == Construct::loop ? hint.take(Construct::sections) : nullptr)
        return nest->enter(Construct::sections, sections);
    const void* body = hint.take(construct);
    const void* address = body != nullptr ? body : caller_of_block(caller);
    if (construct == Construct::single)
        return nest->begin_single(address, kind != Work::single_other);
    nest->enter(construct, address);
}

void work(Work kind, Endpoint endpoint, Data* region, Data* task, std::uint64_t count,
          const void* caller) {
    tell<Event::work>(kind, endpoint, Region{region}, task, count, caller);
    const std::optional<Construct> construct = construct_of(kind);
    if (const Recording nest; nest && construct) {
        if (endpoint == Endpoint::begin) return begin_work(nest, kind, *construct, caller);
        // The end of sections may be reported as that of a loop.
        *construct == Construct::taskloop ? nest->leave(*construct) : void(nest->end_shared_work());
    }
}

void masked(Endpoint endpoint, Data* region, Data* task, const void* caller) {
    tell<Event::masked>(endpoint, Region{region}, task, caller);
    if (const Recording nest; nest) {
        endpoint == Endpoint::begin ? nest->enter(Construct::master, caller)
                                    : nest->leave(Construct::master);
    }
}

void task_create(Data* parent, const void* frame, Data* task, int flags, int has_dependences,
                 const void* caller) {
    tell<Event::task_create>(parent, frame, task, flags, has_dependences, caller);
    const void* body = hint.take(Construct::task_creation);
    const Recording nest;
    if (!nest || (flags & explicit_task) == 0) return;
    const void* taskloop = nest->taskloop();
    const TaskId id =
        taskloop != nullptr
            ? Nest::unseen_task(taskloop)
            : nest->create_task(nest->place_for(body != nullptr ? body : unless_lost(caller)));
    TaskId* place =
        guest::is_present ? task_ids.find_or_add(reinterpret_cast<std::uintptr_t>(task), id) : task;
    if (place != nullptr) *place = id;
}

void task_schedule(Data* prior, TaskStatus status, Data* next) {
    tell<Event::task_schedule>(prior, status, next);
    const Recording nest;
    if (!nest) return;
    if (status == TaskStatus::switched || status == TaskStatus::yield) {
        if (nest->would_resume(prior, next)) return nest->end_task(prior, false);
        if (TaskId* id = id_in(next))
            *id = nest->begin_task(*id, next, prior, __builtin_dwarf_cfa());
    } else if (status <= TaskStatus::detach) {
        nest->end_task(prior, true);
        TaskId gone = 0;
        if (guest::is_present) task_ids.take(reinterpret_cast<std::uintptr_t>(prior), gone);
    }
}

std::optional<Construct> wait_for(Mutex kind) {
    if (hint.is_testing_lock) return std::nullopt;
    switch (kind) {
        case Mutex::lock: return Construct::set_lock;
        case Mutex::nest_lock: return Construct::set_nest_lock;
        case Mutex::critical: return Construct::critical;
        case Mutex::ordered: return Construct::ordered;
        default: return std::nullopt;
    }
}

void mutex_acquire(Mutex kind, unsigned lock_hint, unsigned implementation, const void* lock,
                   const void* caller) {
    tell<Event::mutex_acquire>(kind, lock_hint, implementation, lock, caller);
    const std::optional<Construct> wait = wait_for(kind);
    if (const Recording nest; nest && wait)
        nest->enter(*wait, *wait < Construct::set_lock ? caller_of_block(caller) : caller);
}

void mutex_acquired(Mutex kind, const void* lock, const void* caller) {
    if (wait_for(kind)) record<&Nest::acquire>(lock);
    tell<Event::mutex_acquired>(kind, lock, caller);
}

void mutex_released(Mutex kind, const void* lock, const void* caller) {
    tell<Event::mutex_released>(kind, lock, caller);
    const std::optional<Construct> wait = wait_for(kind);
    const Recording nest;
    if (!nest || !wait) return;
    if (*wait < Construct::set_lock) return nest->leave(*wait);
    nest->unset(kind == Mutex::lock ? Construct::unset_lock : Construct::unset_nest_lock, caller,
                lock);
}

// The thread that holds a nestable lock takes it again, or gives up one of several holds.
void nest_lock(Endpoint endpoint, const void* lock, const void* caller) {
    if (const Recording nest; nest && !hint.is_testing_lock) {
        endpoint == Endpoint::begin ? nest->acquire(lock)
                                    : nest->unset(Construct::unset_nest_lock, caller, lock);
    }
    tell<Event::nest_lock>(endpoint, lock, caller);
}

int initialize(Lookup lookup, int initial_device, Data* /*data*/) {
    const preload::Extent code = preload::module_extent(reinterpret_cast<const void*>(lookup));
    if (!code.contains(_r_debug.r_map->l_ld)) runtime_code = code;
    const auto set_callback = reinterpret_cast<SetCallback>(lookup("ompt_set_callback"));
    if (set_callback == nullptr) return 0;
    std::array<Function, event_limit> ours{};
    const auto take = [&](Event event, auto* callback) {
        set_callback(event,
                     ours[static_cast<std::size_t>(event)] = reinterpret_cast<Function>(callback));
    };
    take(Event::parallel_begin, parallel_begin);
    take(Event::parallel_end, parallel_end);
    take(Event::implicit_task, implicit_task);
    take(Event::sync_region_wait, sync_region_wait);
    take(Event::work, work);
    take(Event::masked, masked);
    take(Event::task_create, task_create);
    take(Event::task_schedule, task_schedule);
    take(Event::mutex_acquire, mutex_acquire);
    take(Event::mutex_acquired, mutex_acquired);
    take(Event::mutex_released, mutex_released);
    take(Event::nest_lock, nest_lock);
    if (guest_tool != nullptr && !guest::initialize(*guest_tool, lookup, initial_device, ours))
        guest_tool = nullptr;
    has_ompt_runtime = true;
    may_lose_addresses = true;
    return 1;
}

void finalize(Data* /*data*/) {
    if (guest_tool != nullptr && guest_tool->finalize != nullptr)
        guest_tool->finalize(&guest_tool->data);
}

Tool* start_tool(unsigned version, const char* runtime) {
    static constinit Tool tool{initialize, finalize, 0};
    // A runtime in the executable, asked for the guest, asks us in turn.
    static constinit thread_local bool is_searching __attribute__((tls_model("initial-exec"))) =
        false;
    if (std::exchange(is_searching, true)) return nullptr;
    Tool* found = guest::start(version, runtime);
    is_searching = false;
    if (!preload::is_tracing() || !is_wanted()) return found;
    if (has_ompt_runtime && (found != nullptr || guest_tool != nullptr)) {
        preload::leave_note(
            "a second OpenMP runtime was left to the program's own OMPT tool, and not recorded");
        return found;
    }
    guest_tool = found;
    return &tool;
}

TRACE_RUN_HOOKS ompt_hooks{.loaded = [] {
    if (is_wanted()) guest::get_ahead(start_tool);
}};

}  // namespace

extern "C" [[gnu::visibility("default")]] Tool* ompt_start_tool(unsigned version,
                                                                const char* runtime) {
    return start_tool(version, runtime);
}

}  // namespace trace_run::openmp::ompt
