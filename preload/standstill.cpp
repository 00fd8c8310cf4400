#include "preload/standstill.hpp"

#include <csignal>
#include <ctime>

#include "journal/system.hpp"
#include "preload/gate.hpp"
#include "preload/threads.hpp"

namespace trace_run::preload {
namespace {

// glibc's own, for setuid. No thread can block it through libc, and debuggers pass it on in
// silence.
constexpr int hold_signal = 33;

// As the kernel has it: libc's sigaction refuses that signal.
struct KernelAction {
    sighandler_t handler;
    unsigned long flags;
    void (*restorer)();
    std::uint64_t mask;
};

constinit Relaxed<bool> is_holding;

void stand_still(int /*signal*/) {
    constexpr timespec grace{0, 500'000'000};
    for (bool is_last = false; !is_last;) {
        is_last = !is_holding;
        sys::call(SYS_nanosleep, &grace, nullptr);
    }
}

// False if libc has no handler, whose way of returning ours could take over.
bool take_hold_signal() {
    KernelAction action{};
    sys::call(SYS_rt_sigaction, hold_signal, nullptr, &action, sizeof action.mask);
    if (action.handler == SIG_DFL || action.handler == SIG_IGN) return false;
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
    is_holding = true;
    const long own = sys::call(SYS_gettid);
    for (const Thread* thread = first_thread(section); thread != nullptr; thread = thread->next) {
        const bool is_side_stream = thread->kind >= journal::ThreadKind::handlers;
        if (!is_side_stream && thread->tid != own)
            sys::call(SYS_tgkill, gate.pid, thread->tid, hold_signal);
    }
}

void release_other_threads() { is_holding = false; }

}  // namespace trace_run::preload
