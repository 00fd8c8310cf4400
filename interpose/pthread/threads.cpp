// Creating, naming and ending threads.
#include "preload/threads.hpp"

#include <pthread.h>

#include <cerrno>

#include "interpose/memory/allocator.hpp"
#include "interpose/pthread/functions.hpp"
#include "preload/callback.hpp"
#include "preload/counting.hpp"
#include "preload/extra_stack.hpp"
#include "preload/handle_map.hpp"
#include "preload/hooks.hpp"
#include "preload/modules.hpp"
#include "preload/process.hpp"
#include "preload/store.hpp"

namespace trace_run::pthread {
namespace {

using journal::ThreadKind;
using preload::Call;
using preload::Callback;
using preload::Exclusive;
using preload::local;
using preload::Thread;

// What a new thread is told. Its creator may return before or after it starts, and whichever of the
// two comes second gives this back.
struct Start {
    void* routine;
    void* argument;
    std::uint32_t stream;
    ThreadKind kind;
    bool one_has_come;
    Start* next_free;
};

struct Known {
    std::uint32_t stream = 0;
    ThreadKind kind = ThreadKind::orphan;
};

constinit preload::Arena<Start> start_arena;
constinit Start* free_starts = nullptr;
constinit preload::HandleMap<Known> streams;  // by pthread_t

TRACE_RUN_HOOKS threads_hooks{
    .started = [](bool /*forked*/) { streams.for_each([](Known& known) { known = {}; }); },
    .thread_began =
        [](Thread& thread) {
            streams.insert(Exclusive(), pthread_self(), {thread.state().stream, thread.kind});
        },
};

Start* take_start() {
    const Exclusive section;
    return free_starts != nullptr ? std::exchange(free_starts, free_starts->next_free)
                                  : start_arena.take();
}

void leave_start(const Exclusive& /*section*/, Start& start) {
    if (std::exchange(start.one_has_come, true))
        start.next_free = std::exchange(free_starts, &start);
}

// Not in line, so that nothing keeps the trampoline from ending in a jump.
[[gnu::noinline]] std::pair<void*, void*> begin_thread(Start& start) {
    const std::pair work{start.routine, start.argument};
    const int saved_errno = errno;
    {
        const Exclusive section;
        // A signal handler may have come first, and have made this thread an orphan.
        if (local.thread == nullptr) {
            local.stream = start.stream;
            local.kind = start.kind;
        }
        leave_start(section, start);
        if ((preload::gate.apis & preload::Gate::tracing) != 0) preload::attach_thread();
    }
    errno = saved_errno;
    return work;
}

// Leaves no frame on the new thread's stack, for an unwinder or a debugger to find.
template <class Result>
Result trampoline(void* start) {
    const auto [routine, argument] = begin_thread(*static_cast<Start*>(start));
    return reinterpret_cast<Result (*)(void*)>(routine)(argument);
}

int record_creation(const Function& function, const void* caller, Start& start,
                    Callback<int> real) {
    Call call(function, caller);
    if (!call) return real();
    // The new thread may be running before this call returns.
    if (preload::write_moment(call.thread(), preload::now(), [&](preload::Ticks gap) {
            return journal::event::ThreadCreated{gap, start.stream};
        })) {
        start.kind = ThreadKind::created;
    }
    const int result = real();
    call.stop();
    call.finish();
    return result;
}

// Every thread is attached, whichever APIs are recorded. `real` starts the trampoline with `start`,
// or else the program's routine if that is null.
int create(const Function& function, const void* caller, const pthread_t* handle, void* routine,
           void* argument, Start*& start, Callback<int> real) {
    const Thread* creator = preload::current_thread(&real);
    if (creator == nullptr || (start = take_start()) == nullptr) return real();
    const bool is_allocators = memory::is_allocators_business(caller);
    const bool is_programs = !is_allocators && (preload::visibility(*creator) == Inside::all ||
                                                preload::is_program_code(caller));
    *start = {routine, argument, preload::store.next(journal::Counter::stream),
              is_programs ? ThreadKind::orphan : ThreadKind::library};
    const int result = is_programs ? record_creation(function, caller, *start, real) : real();
    const Exclusive section;
    // Once the thread has come, it has entered itself, and may have ended and freed `handle`.
    if (result != 0) start->one_has_come = true;
    if (!start->one_has_come) streams.insert(section, *handle, {start->stream, start->kind});
    leave_start(section, *start);
    return result;
}

template <Name name, class Result, class... Attributes>
[[gnu::always_inline]] inline int create(pthread_t* handle, Result (*routine)(void*),
                                         void* argument, Attributes... attributes) {
    Start* start = nullptr;
    const auto real = [&] {
        return real_call<name>(handle, attributes...,
                               start != nullptr ? trampoline<Result> : routine,
                               start != nullptr ? start : argument)();
    };
    return create(function<name, Role::thread_create, Inside::program>, __builtin_return_address(0),
                  handle, reinterpret_cast<void*>(routine), argument, start, [&] {
                      if constexpr (sizeof...(attributes) != 0) {
                          return preload::create_with_extra_stack(attributes..., real);
                      } else {
                          return real();
                      }
                  });
}

Known look_up(pthread_t handle) {
    const Known* known = streams.find(handle);
    return known != nullptr ? *known : Known{};
}

int join(const Function& function, const void* caller, pthread_t handle, Callback<int> real) {
    // Afterwards the handle may be a new thread's.
    const auto [stream, kind] = look_up(handle);
    Call call(function, caller);
    const int result = real();
    if (call) {
        call.stop();
        if (result == 0 && kind == ThreadKind::created)
            call.add(journal::event::ThreadJoined{stream});
        result == EBUSY ? call.finish_empty_poll() : call.finish();
    }
    if (result == 0 && stream != 0 && preload::is_tracing()) {
        const Exclusive section;
        if (look_up(handle).stream == stream) streams.erase(handle);
    }
    return result;
}

template <Name name, class... Rest>
[[gnu::always_inline]] inline int join(pthread_t handle, Rest... rest) {
    return join(function<name, Role::thread_wait, Inside::program>, __builtin_return_address(0),
                handle, real_call<name>(handle, rest...));
}

int record(const Function& function, const void* caller, Callback<int> real) {
    if (memory::is_allocators_business(caller)) return real();
    Call call(function, caller);
    const int result = real();
    if (call) {
        call.stop();
        call.finish();
    }
    return result;
}

template <Name name, class... Arguments>
[[gnu::always_inline]] inline int plain(Arguments... arguments) {
    return record(function<name, Role::function, Inside::program>, __builtin_return_address(0),
                  real_call<name>(arguments...));
}

// The call is over first: the destructors that it runs are the program's.
template <Name name, class Value>
[[gnu::always_inline]] inline int end_thread(Value value) {
    record(function<name, Role::function>, __builtin_return_address(0), [] { return 0; });
    return real_call<name>(value)();
}

int name_thread(int result, pthread_t handle, const char* name) {
    if (result != 0 || !preload::is_tracing()) return result;
    if (const std::uint32_t stream = look_up(handle).stream) {
        preload::store.define(journal::definition::Name{journal::NameOf::thread, stream, name});
    }
    return result;
}

}  // namespace

EXPORT(pthread_create,
       (pthread_t * handle, const pthread_attr_t* attributes, void* (*routine)(void*),
        void* argument),
       create<"pthread_create">(handle, routine, argument, attributes))
EXPORT(pthread_join, (pthread_t handle, void** value), join<"pthread_join">(handle, value))
EXPORT(pthread_tryjoin_np, (pthread_t handle, void** value),
       join<"pthread_tryjoin_np">(handle, value))
EXPORT(pthread_timedjoin_np, (pthread_t handle, void** value, const timespec* until),
       join<"pthread_timedjoin_np">(handle, value, until))
EXPORT(pthread_detach, (pthread_t handle), plain<"pthread_detach">(handle))
EXPORT(pthread_cancel, (pthread_t handle), plain<"pthread_cancel">(handle))
EXPORT(pthread_exit, (void* value), end_thread<"pthread_exit">(value))
EXPORT(pthread_setname_np, (pthread_t handle, const char* name),
       name_thread(plain<"pthread_setname_np">(handle, name), handle, name))

#if __GLIBC_PREREQ(2, 31)
EXPORT(pthread_clockjoin_np,
       (pthread_t handle, void** value, clockid_t clock, const timespec* until),
       join<"pthread_clockjoin_np">(handle, value, clock, until))
#endif

// A thrd_t is a pthread_t.
#if __GLIBC_PREREQ(2, 28)
EXPORT(thrd_create, (pthread_t * handle, int (*routine)(void*), void* argument),
       create<"thrd_create">(handle, routine, argument))
EXPORT(thrd_join, (pthread_t handle, int* value), join<"thrd_join">(handle, value))
EXPORT(thrd_detach, (pthread_t handle), plain<"thrd_detach">(handle))
EXPORT(thrd_exit, (int value), end_thread<"thrd_exit">(value))
#endif

}  // namespace trace_run::pthread
