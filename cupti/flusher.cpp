#include "cupti/flusher.hpp"

#include <pthread.h>

#include <climits>
#include <csignal>
#include <cstdlib>

#include "cupti/activity.hpp"
#include "cupti/api_calls.hpp"
#include "cupti/devices.hpp"

namespace trace_run::cupti {
namespace {

constexpr std::uint64_t ms = 1'000'000;
constexpr std::uint64_t period_ns = 200 * ms;
// Open MPI sends SIGKILL one second after SIGTERM.
constexpr std::uint64_t rescue_patience_ns = 700 * ms;
constexpr std::uint64_t exit_patience_ns = 30'000 * ms;

constinit std::atomic<std::uint32_t> asked{0};  // forced flushes
constinit std::atomic<std::uint32_t> served{0};
constinit std::atomic<bool> is_exiting{false};
constinit long owner = 0;

void wait_while(std::atomic<std::uint32_t>& word, std::uint32_t value, std::uint64_t ns) {
    const timespec timeout{static_cast<time_t>(ns / (1000 * ms)),
                           static_cast<long>(ns % (1000 * ms))};
    sys::call(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, &timeout);
}

void wake(std::atomic<std::uint32_t>& word) {
    sys::call(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void flush(bool is_forced) {
    if (!is_active) return;
    library.cuptiActivityFlushAll(is_forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    count_dropped(nullptr, 0);
    describe_visible_devices();
}

void* run_flusher(void* /*unused*/) {
    sys::call(SYS_prctl, 15 /* PR_SET_NAME */, "trace-run-cuda");
    hide_api_calls();
    for (bool is_last = false; !is_last;) {
        wait_while(asked, served, period_ns);
        const std::uint32_t request = asked;
        const bool is_forced = request != served;
        is_last = is_forced && is_exiting;
        flush(is_forced);
        served = is_last ? UINT32_MAX : request;
        if (is_forced) wake(served);
    }
    return nullptr;
}

// Safe in a signal handler, which CUPTI is not. The dying thread may hold a lock of CUPTI's, hence
// the deadline.
bool await_forced_flush(std::uint64_t patience_ns) {
    const std::uint32_t request = ++asked;
    wake(asked);
    const std::uint64_t deadline = table->read_clocks().monotonic_ns + patience_ns;
    for (std::uint32_t seen = served; seen < request; seen = served) {
        const std::uint64_t now = table->read_clocks().monotonic_ns;
        if (now >= deadline) return false;
        wait_while(served, seen, deadline - now);
    }
    return true;
}

void finish(std::uint64_t patience_ns, bool is_exit) {
    if (!is_active || is_exiting || sys::call(SYS_getpid) != owner) return;
    if (is_exit) is_exiting = true;
    if (!await_forced_flush(patience_ns)) {
        note({"the last GPU work is missing: CUPTI did not hand it over before the process ended"});
    }
}

}  // namespace

void start_flusher() {
    owner = sys::call(SYS_getpid);
    find_driver();
    // The new thread must take none of the program's signals. A full set leaves libc's own open,
    // without which setuid would wait for this thread for ever.
    sigset_t all;
    sigfillset(&all);
    std::uint64_t before = 0;
    sys::call(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof before);
    pthread_t thread{};
    const int error = pthread_create(&thread, nullptr, run_flusher, nullptr);
    sys::call(SYS_rt_sigprocmask, SIG_SETMASK, &before, nullptr, sizeof before);
    // Registered now, these run before the runtime's handler, which tears CUDA down.
    if (error != 0) {
        note(
            {"GPU work is collected only at exit, because no thread could be started (ulimit -u)"});
        std::atexit([] { flush(true); });
        return;
    }
    pthread_detach(thread);
    std::atexit([] { finish(exit_patience_ns, true); });
    table->on_leaving([] { finish(rescue_patience_ns, false); });
}

}  // namespace trace_run::cupti
