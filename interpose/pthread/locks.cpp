// Mutexes, read-write locks, spin locks and semaphores.
#include <semaphore.h>

#include <cerrno>

#include "interpose/pthread/lock_call.hpp"
#include "preload/single_threaded.hpp"

namespace trace_run::pthread {
namespace {

int peek(const int& field) { return __atomic_load_n(&field, __ATOMIC_RELAXED); }

// After a try that failed for another reason than contention, the real call fails as it should.
template <class Real>
[[gnu::always_inline]] inline Attempt judge(int tried, bool is_own_mistake, Real real) {
    return tried == EBUSY && !is_own_mistake ? lock_is_taken : Attempt{real(), false};
}

struct Mutex {
    using Lock = pthread_mutex_t;
    static constexpr Effect effect = Effect::takes_mutex;

    // Parts of glibc's __kind.
    static constexpr int type_mask = 3;
    static constexpr int robust_or_with_priority = 16 | 32 | 64;
    static constexpr int between_processes = 128;

    // Whether locking it again returns at once, as a recursion or with an error.
    static bool knows_us_as_owner(const Lock* mutex) {
        const int type = peek(mutex->__data.__kind) & type_mask;
        return (type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK) &&
               is_own_id(peek(mutex->__data.__owner));
    }

    template <class Real>
    [[gnu::always_inline]] static Attempt attempt(Lock* mutex, Real real) {
        // A look at the owner serves better than a try in two cases. Trying a robust mutex that is
        // past recovery leaves it locked, and one with a priority costs system calls. And with one
        // thread, glibc locks without an atomic instruction, but tries with one.
        const bool is_alone = preload::is_single_threaded();
        const int kind = peek(mutex->__data.__kind);
        if ((kind & robust_or_with_priority) != 0 ||
            (is_alone && (kind & between_processes) == 0)) {
            if (peek(mutex->__data.__owner) != 0 && !knows_us_as_owner(mutex)) [[unlikely]]
                return lock_is_taken;
            return {real(), false};
        }
        const int tried = real_call<"pthread_mutex_trylock">(mutex)();
        return tried == 0 ? Attempt{} : judge(tried, knows_us_as_owner(mutex), real);
    }
};

template <Name try_name, Effect its_effect>
struct ReadWrite {
    using Lock = pthread_rwlock_t;
    static constexpr Effect effect = its_effect;

    template <class Real>
    [[gnu::always_inline]] static Attempt attempt(Lock* lock, Real real) {
        const int tried = real_call<try_name>(lock)();
        return tried == 0 ? Attempt{}
                          : judge(tried, is_own_id(peek(lock->__data.__cur_writer)), real);
    }
};
using Reading = ReadWrite<"pthread_rwlock_tryrdlock", Effect::none>;
using Writing = ReadWrite<"pthread_rwlock_trywrlock", Effect::takes>;

struct Spin {
    using Lock = pthread_spinlock_t;
    static constexpr Effect effect = Effect::takes;

    template <class Real>
    [[gnu::always_inline]] static Attempt attempt(Lock* lock, Real /*real*/) {
        return real_call<"pthread_spin_trylock">(lock)() == 0 ? Attempt{} : lock_is_taken;
    }
};

// sem_wait and sem_timedwait act on a cancellation even if they need not wait; sem_clockwait does
// not.
template <bool always_cancels>
struct Semaphore {
    using Lock = sem_t;
    static constexpr Effect effect = Effect::none;

    template <class Real>
    [[gnu::always_inline]] static Attempt attempt(Lock* semaphore, Real /*real*/) {
        if (always_cancels) pthread_testcancel();
        const int saved_errno = errno;
        if (real_call<"sem_trywait">(semaphore)() == 0) return {};
        errno = saved_errno;
        return lock_is_taken;
    }
};

}  // namespace

#define QUICK(name, Kind, effect) EXPORT(name, (Kind::Lock * lock), quick<#name, effect>(lock))
#define PLAIN(name, Kind) EXPORT(name, (Kind::Lock * lock), acquire<#name, Kind>(lock))
#define TIMED(name, Kind) \
    EXPORT(name, (Kind::Lock * lock, const timespec* until), acquire<#name, Kind>(lock, until))
#define CLOCKED(name, Kind)                                                   \
    EXPORT(name, (Kind::Lock * lock, clockid_t clock, const timespec* until), \
           acquire<#name, Kind>(lock, clock, until))

PLAIN(pthread_mutex_lock, Mutex)
TIMED(pthread_mutex_timedlock, Mutex)
QUICK(pthread_mutex_trylock, Mutex, Effect::takes_mutex)
QUICK(pthread_mutex_unlock, Mutex, Effect::releases_mutex)

PLAIN(pthread_rwlock_rdlock, Reading)
TIMED(pthread_rwlock_timedrdlock, Reading)
QUICK(pthread_rwlock_tryrdlock, Reading, Effect::none)
PLAIN(pthread_rwlock_wrlock, Writing)
TIMED(pthread_rwlock_timedwrlock, Writing)
QUICK(pthread_rwlock_trywrlock, Writing, Effect::takes)
QUICK(pthread_rwlock_unlock, Writing, Effect::releases_rwlock)

PLAIN(pthread_spin_lock, Spin)
QUICK(pthread_spin_trylock, Spin, Effect::takes)
QUICK(pthread_spin_unlock, Spin, Effect::releases)

PLAIN(sem_wait, Semaphore<true>)
TIMED(sem_timedwait, Semaphore<true>)
QUICK(sem_trywait, Semaphore<true>, Effect::none)
QUICK(sem_post, Semaphore<true>, Effect::none)

// An mtx_t is a pthread_mutex_t, and thrd_success is 0.
#if __GLIBC_PREREQ(2, 28)
PLAIN(mtx_lock, Mutex)
TIMED(mtx_timedlock, Mutex)
QUICK(mtx_trylock, Mutex, Effect::takes_mutex)
QUICK(mtx_unlock, Mutex, Effect::releases_mutex)
#endif

#if __GLIBC_PREREQ(2, 30)
CLOCKED(pthread_mutex_clocklock, Mutex)
CLOCKED(pthread_rwlock_clockrdlock, Reading)
CLOCKED(pthread_rwlock_clockwrlock, Writing)
CLOCKED(sem_clockwait, Semaphore<false>)
#endif

}  // namespace trace_run::pthread
