// One call on a lock. It is counted without the clock, unless it has to wait.
#pragma once

#include <pthread.h>

#include <ctime>

#include "interpose/pthread/functions.hpp"
#include "interpose/pthread/holding.hpp"
#include "preload/callback.hpp"
#include "preload/inner_call.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::pthread {

using preload::Callback;

struct LockCall {
    const Function& function;
    const void* caller;
    const volatile void* lock;
    Effect effect;
};

// A try for a lock: the result of the whole call, or that it would have to wait.
struct Attempt {
    int result;
    bool must_wait;
};
inline constexpr Attempt lock_is_taken{0, true};

// The slow ways. Each is right for any call.
int record_quick(const LockCall& call, Callback<int> real);
int record_acquire(const LockCall& call, Callback<Attempt> attempt, Callback<int> real);
int record_contended(const LockCall& call, Callback<int> real);
// `mutex`, unless null, is released meanwhile.
int record_wait(const Function& function, const void* caller, const pthread_mutex_t* mutex,
                Callback<int> real);

template <const Function& function, Effect effect, class Real>
[[gnu::noinline]] int quick_slowly(const void* caller, const volatile void* lock, Real real) {
    if (preload::is_inner_call(function, caller)) return real();
    return record_quick({function, caller, lock, effect}, real);
}

template <const Function& function, Effect effect, class Real>
[[gnu::noinline]] int quick_quietly(const void* caller, const volatile void* lock, Real real) {
    const bool ends_record = effect >= Effect::releases && holdings.has(lock);
    if (!ends_record && preload::is_counted(function.api) &&
        preload::count_quietly(function, caller) != nullptr) [[likely]]
        return real();
    return quick_slowly<function, effect>(caller, lock, real);
}

// A call that never waits.
template <Name name, Effect effect, preload::Version version = preload::Version::usual, class Lock>
[[gnu::always_inline]] inline int quick(Lock* lock) {
    constexpr const Function& self = function<name, Role::lock>;
    const auto real = real_call<name, version>(lock);
    if (!preload::may_trace(self.api)) [[unlikely]]
        return real();
    return quick_quietly<self, effect>(__builtin_return_address(0), lock, real);
}

// `counted` is the thread if the call was counted as uncontended, and then found the lock taken.
template <const Function& function, class Kind, class Real>
[[gnu::noinline]] int acquire_slowly(preload::Thread* counted, const void* caller,
                                     typename Kind::Lock* lock, bool is_valid, Real real) {
    if (preload::is_inner_call(function, caller)) return real();
    const LockCall call{function, caller, lock, Kind::effect};
    if (counted != nullptr) {
        preload::take_back(*counted, function, caller, 0, 1, 0, 0);
        return record_contended(call, real);
    }
    return record_acquire(
        call,
        [&] {
            return is_valid ? Kind::attempt(lock, real) : Attempt{real(), false};
        },
        real);
}

// What libc does with a faulty deadline depends on the lock; it never waits then.
inline bool is_valid_deadline() { return true; }
inline bool is_valid_deadline(const timespec* deadline) {
    return deadline == nullptr || static_cast<unsigned long>(deadline->tv_nsec) < 1'000'000'000;
}
inline bool is_valid_deadline(clockid_t clock, const timespec* deadline) {
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && is_valid_deadline(deadline);
}

template <const Function& function, class Kind, class Real>
[[gnu::noinline]] int acquire_quietly(const void* caller, typename Kind::Lock* lock, Real real) {
    preload::Thread* counted =
        preload::is_counted(function.api) ? preload::count_quietly(function, caller) : nullptr;
    if (counted != nullptr) [[likely]] {
        const Attempt attempt = Kind::attempt(lock, real);
        if (!attempt.must_wait) [[likely]]
            return attempt.result;
    }
    return acquire_slowly<function, Kind>(counted, caller, lock, true, real);
}

// A call that may wait for a lock. `Kind::attempt(lock, real)` finds out whether it has to.
template <Name name, class Kind, class... Deadline>
[[gnu::always_inline]] inline int acquire(typename Kind::Lock* lock, Deadline... deadline) {
    constexpr const Function& self = function<name, Role::lock>;
    const void* caller = __builtin_return_address(0);
    const auto real = real_call<name>(lock, deadline...);
    if (!preload::may_trace(self.api)) [[unlikely]]
        return real();
    if (is_valid_deadline(deadline...)) return acquire_quietly<self, Kind>(caller, lock, real);
    return acquire_slowly<self, Kind>(nullptr, caller, lock, false, real);
}

// A call whose purpose is to wait.
template <Name name, preload::Version version = preload::Version::usual, class... Arguments>
[[gnu::always_inline]] inline int wait(const void* mutex, Arguments... arguments) {
    return record_wait(function<name, Role::wait>, __builtin_return_address(0),
                       static_cast<const pthread_mutex_t*>(mutex),
                       real_call<name, version>(arguments...));
}

}  // namespace trace_run::pthread

#pragma GCC visibility pop
