#include "preload/exclusive.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/resource.h>

#include <cerrno>
#include <csignal>

#include "journal/system.hpp"
#include "preload/gate.hpp"
#include "preload/single_threaded.hpp"

namespace trace_run::preload {
namespace {

enum : std::uint32_t { unlocked, locked, awaited };

constexpr long close_range_call = 436;
constexpr unsigned close_range_unshare = 2;

alignas(16) std::array<std::byte, 65536> aside_stack;

[[gnu::tls_model("initial-exec")]] constinit thread_local bool holds_lock = false;
// Of the thread that holds the lock.
constinit std::uint64_t mask_before_section = 0;

struct Errand {
    void (*work)(void*);
    void* argument;
    bool done;
};

// With one thread and signals blocked, nothing of the program runs while our descriptors are open.
bool can_use_own_descriptors() {
    if (!is_single_threaded()) return false;
    const sys::File first("/", O_PATH);
    const sys::File second("/", O_PATH);
    return first && second;
}

int run_errand(void* argument) {
    auto& errand = *static_cast<Errand*>(argument);
    if (sys::call(close_range_call, 0, ~0U, close_range_unshare) != 0) {
        if (sys::call(SYS_unshare, CLONE_FILES) != 0) return 0;
        // Linux before 5.9: closing a few is enough to have numbers free.
        for (int descriptor = 0; descriptor < 4; ++descriptor) sys::call(SYS_close, descriptor);
    }
    errand.work(errand.argument);
    errand.done = true;
    return 0;
}

// A bare thread that libc does not know. It borrows the caller's thread-local storage, which is
// safe because the caller sleeps until it is gone.
void run_on_helper_thread(Errand& errand) {
    constexpr int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                          CLONE_SYSVSEM | CLONE_CHILD_CLEARTID;
    pid_t running = 1;
    const int saved_errno = errno;
    if (clone(run_errand, aside_stack.end(), flags, &errand, nullptr, nullptr, &running) < 0) {
        errno = saved_errno;
        return;
    }
    while (std::atomic_ref(running).load(std::memory_order_acquire) != 0) {
        sys::call(SYS_futex, &running, FUTEX_WAIT, 1, nullptr);
    }
}

}  // namespace

Unobserved::Unobserved() : outermost_(!local.unobserved) {
    local.unobserved = true;
    local.usual = nullptr;
}

Unobserved::~Unobserved() {
    if (!outermost_) return;
    local.unobserved = false;
    if (local.kind != journal::ThreadKind::library && local.vforked == 0)
        local.usual = local.thread;
}

Exclusive::Lock::Lock() : outermost_(!holds_lock) {
    if (!outermost_) return;
    const std::uint64_t all = ~std::uint64_t{0};
    std::uint64_t mask = 0;
    sys::call(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof all);
    std::uint32_t expected = unlocked;
    if (!gate.lock.compare_exchange_strong(expected, locked)) {
        while (gate.lock.exchange(awaited) != unlocked) {
            sys::call(SYS_futex, &gate.lock, FUTEX_WAIT_PRIVATE, awaited, nullptr);
        }
    }
    holds_lock = true;
    mask_before_section = mask;
}

Exclusive::Lock::~Lock() {
    if (!outermost_) return;
    const std::uint64_t mask = mask_before_section;
    holds_lock = false;
    if (gate.lock.exchange(unlocked) == awaited) {
        sys::call(SYS_futex, &gate.lock, FUTEX_WAKE_PRIVATE, 1);
    }
    sys::call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
}

std::uint64_t outer_signal_mask(const Exclusive& /*section*/) { return mask_before_section; }

void run_aside(const Exclusive& /*section*/, void (*work)(void*), void* argument) {
    if (gate.is_aside) return work(argument);
    gate.is_aside = true;
    Errand errand{work, argument, false};
    if (!can_use_own_descriptors()) run_on_helper_thread(errand);
    if (!errand.done) work(argument);
    gate.is_aside = false;
}

void close_all_descriptors() {
    if (sys::call(close_range_call, 0, ~0U, close_range_unshare) == 0) return;
    constexpr rlim_t most = 1 << 20;
    rlimit limit{most, most};
    sys::call(SYS_prlimit64, 0, RLIMIT_NOFILE, nullptr, &limit);
    for (rlim_t descriptor = 0; descriptor < std::min(limit.rlim_cur, most); ++descriptor) {
        sys::call(SYS_close, descriptor);
    }
}

}  // namespace trace_run::preload
