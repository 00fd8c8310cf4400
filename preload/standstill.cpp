#include "preload/standstill.hpp"

#include <linux/futex.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <ctime>

#include "journal/system.hpp"
#include "journal/text.hpp"
#include "preload/gate.hpp"
#include "preload/threads.hpp"

namespace trace_run::preload {
namespace {

// glibc's own, for setuid. No thread can block it through libc, and debuggers pass it on in
// silence.
constexpr int hold_signal = 33;

using Handler = void (*)(int, siginfo_t*, void*);

// As the kernel has it: libc's sigaction refuses that signal.
struct KernelAction {
    Handler handler;
    unsigned long flags;
    void (*restorer)();
    std::uint64_t mask;
};

constinit Handler libcs_handler = nullptr;
constinit std::atomic<std::uint32_t> is_holding;
// Begins with the number of the system call in which the exiting thread sleeps.
constinit journal::FixedText<48> exiting_call_path;

bool exit_waits_for_lock() {
    std::array<char, 8> text{};
    journal::FixedText<8> futex;
    futex << std::uint32_t{SYS_futex} << " ";
    return sys::read_file(exiting_call_path.c_str(), text).starts_with(futex.view());
}

// The rest of the exit may need a lock that this thread has, such as that of stdio's streams.
void wait_until_needed(long step_ns, int most_steps) {
    const timespec step{0, step_ns};
    for (int steps = 0; steps < most_steps; ++steps) {
        sys::call(SYS_nanosleep, &step, nullptr);
        if (exit_waits_for_lock()) return;
    }
}

void stand_still(int signal, siginfo_t* info, void* context) {
    if (info->si_code != SI_QUEUE) return libcs_handler(signal, info, context);
    while (is_holding != 0) sys::call(SYS_futex, &is_holding, FUTEX_WAIT_PRIVATE, 1, nullptr);
    // A thread whose sleep we have cut short would see an error, so it is the last to go on.
    if (arch::system_call_result(*static_cast<const ucontext_t*>(context)) == -EINTR) {
        wait_until_needed(500'000'000, 20);
    } else {
        wait_until_needed(2'000'000, 250);
    }
}

// False if libc has no handler, whose way of returning ours could take over.
bool take_hold_signal() {
    KernelAction action{};
    sys::call(SYS_rt_sigaction, hold_signal, nullptr, &action, sizeof action.mask);
    if ((action.flags & SA_SIGINFO) == 0 || action.handler == nullptr) return false;
    // A child may have inherited ours.
    if (action.handler != stand_still) libcs_handler = action.handler;
    action.handler = stand_still;
    action.flags |= SA_ONSTACK;
    action.mask = ~std::uint64_t{0};
    return sys::call(SYS_rt_sigaction, hold_signal, &action, nullptr, sizeof action.mask) == 0;
}

}  // namespace

void block_programs_signals() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP})
        sigdelset(&blocked, signal);
    sys::call(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, nullptr, sizeof(std::uint64_t));
}

void hold_other_threads(const Exclusive& section) {
    if (!take_hold_signal()) return;
    const auto own = static_cast<std::uint32_t>(sys::call(SYS_gettid));
    exiting_call_path.clear() << "/proc/self/task/" << own << "/syscall";
    is_holding = 1;
    // Queued, which tells it from libc's.
    siginfo_t info{};
    info.si_code = SI_QUEUE;
    for (const Thread* thread = first_thread(section); thread != nullptr; thread = thread->next) {
        const bool is_side_stream = thread->kind >= journal::ThreadKind::handlers;
        if (!is_side_stream && thread->tid != own)
            sys::call(SYS_rt_tgsigqueueinfo, gate.pid, thread->tid, hold_signal, &info);
    }
}

void release_other_threads() {
    if (is_holding.exchange(0) != 0) sys::call(SYS_futex, &is_holding, FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace trace_run::preload
