#include "preload/signals.hpp"

#include <cerrno>
#include <cstring>

#include "journal/system.hpp"
#include "preload/gate.hpp"
#include "preload/modules.hpp"
#include "preload/process.hpp"
#include "preload/symbols.hpp"
#include "preload/thread.hpp"

namespace trace_run::preload {
namespace {

using Action = struct sigaction;
using Handler = void (*)(int, siginfo_t*, void*);
using Mask = std::uint64_t;  // the kernel's part of a sigset_t

constexpr Mask bit(int signal) { return Mask{1} << (signal - 1); }

constexpr Mask fatal_signals =
    bit(SIGHUP) | bit(SIGINT) | bit(SIGQUIT) | bit(SIGILL) | bit(SIGTRAP) | bit(SIGABRT) |
    bit(SIGBUS) | bit(SIGFPE) | bit(SIGUSR1) | bit(SIGSEGV) | bit(SIGUSR2) | bit(SIGPIPE) |
    bit(SIGALRM) | bit(SIGTERM) | bit(SIGXCPU) | bit(SIGXFSZ) | bit(SIGVTALRM) | bit(SIGPROF) |
    bit(SIGIO) | bit(SIGPWR) | bit(SIGSYS);

// Linux never sends this signal, so a program blocks it only when it blocks everything. Its bit in
// the kernel's mask then says that the program believes the claimed signal to be blocked too. That
// needs no state of ours, and so follows new threads, handlers, siglongjmp and exec by itself.
constexpr int witness = SIGSTKFLT;

// What the program has set for a signal whose handler in the kernel is ours.
struct Wish {
    Relaxed<sighandler_t> handler;
    Relaxed<int> flags;
    Relaxed<Mask> mask;
    Relaxed<bool> holds_back_claimed;  // the handler is the program's, with one more signal blocked
};

constinit std::array<Wish, NSIG> wishes{};
constinit SignalClaim claim;
constinit Relaxed<bool> watching;
constinit Relaxed<bool> witness_is_unreliable;  // the program has told the two signals apart
[[gnu::tls_model("initial-exec")]] constinit thread_local bool blocks_claimed = false;

Mask bits_of(const sigset_t& set) {
    Mask mask = 0;
    std::memcpy(&mask, &set, sizeof mask);
    return mask;
}

void set_bits(sigset_t& set, Mask mask) { std::memcpy(&set, &mask, sizeof mask); }

void change_mask(int how, Mask mask) {
    sys::call(SYS_rt_sigprocmask, how, &mask, nullptr, sizeof mask);
}

bool implies_claimed(Mask mask) {
    return claim.signal != 0 && (mask & bit(witness)) != 0 && !witness_is_unreliable;
}

// libc's own function, which supplies the code that handlers return through.
int kernel_action(int signal, const Action* wanted, Action* previous) {
    using Function = int(int, const Action*, Action*);
    static constinit Relaxed<Function*> function;
    if (function == nullptr) {
        function = reinterpret_cast<Function*>(find_symbol_in(libc_module(), "sigaction").address);
    }
    return (*function)(signal, wanted, previous);
}

void set_plain_action(int signal, sighandler_t handler) {
    Action action{};
    action.sa_handler = handler;
    kernel_action(signal, &action, nullptr);
}

// A vfork child shares our memory, but has actions of its own.
bool owns_wishes() { return sys::call(SYS_getpid) == gate.pid; }

void remember(int signal, const Action& action) {
    wishes[signal].flags = action.sa_flags;
    wishes[signal].mask = bits_of(action.sa_mask);
    wishes[signal].handler = action.sa_handler;
}

void on_signal(int signal, siginfo_t* info, void* context);

void install(int signal, int flags, Mask mask) {
    Action action{};
    action.sa_sigaction = on_signal;
    action.sa_flags = (flags | SA_SIGINFO) & ~SA_RESETHAND;
    set_bits(action.sa_mask, mask);
    kernel_action(signal, &action, nullptr);
}

long send_to_this_thread(const siginfo_t& info) {
    return sys::call(SYS_rt_tgsigqueueinfo, sys::call(SYS_getpid), sys::call(SYS_gettid),
                     info.si_signo, &info);
}

// The signal arrives again as the handler returns, so a core dump has its registers and its cause.
void die(int signal, const siginfo_t& info, ucontext_t& context) {
    change_mask(SIG_SETMASK, ~Mask{0});
    note_ending(journal::Ending::signal, static_cast<std::uint32_t>(signal));
    set_plain_action(signal, SIG_DFL);
    // It may have come during a sigsuspend or ppoll, whose mask is gone by then.
    set_bits(context.uc_sigmask, ~bit(signal));
    if (send_to_this_thread(info) != 0) {
        sys::call(SYS_tgkill, sys::call(SYS_getpid), sys::call(SYS_gettid), signal);
    }
}

// Sends a signal again that should have stayed pending.
void put_back(const siginfo_t& info) {
    const long pid = sys::call(SYS_getpid);
    if (info.si_code == SI_TKILL) {
        send_to_this_thread(info);
    } else if (sys::call(SYS_rt_sigqueueinfo, pid, info.si_signo, &info) != 0) {
        sys::call(SYS_kill, pid, info.si_signo);
    }
}

[[gnu::hot]] void on_signal(int signal, siginfo_t* info, void* raw_context) {
    auto& context = *static_cast<ucontext_t*>(raw_context);
    if (is_recorders_signal(*info)) {
        const int saved_errno = errno;
        claim.handle(*info, context);
        errno = saved_errno;
        return;
    }
    const Mask blocked = bits_of(context.uc_sigmask);
    if (is_claimed(signal) && implies_claimed(blocked) && (blocked & bit(signal)) == 0) {
        // The program believes that this thread blocks the signal: make that true.
        set_bits(context.uc_sigmask, blocked | bit(signal));
        // A sample that has come meanwhile would swallow it, since these signals do not queue.
        const Mask only = bit(signal);
        const timespec at_once{};
        sys::call(SYS_rt_sigtimedwait, &only, nullptr, &at_once, sizeof only);
        return put_back(*info);
    }
    Wish& wish = wishes[signal];
    const sighandler_t handler = wish.handler;
    if (handler == SIG_IGN || (handler == SIG_DFL && signal == SIGURG)) return;
    if (handler == SIG_DFL) return die(signal, *info, context);
    if ((wish.flags & SA_RESETHAND) != 0 && owns_wishes()) wish.handler = SIG_DFL;
    if (is_claimed(signal)) {
        const Mask itself = (wish.flags & SA_NODEFER) != 0 ? 0 : bit(signal);
        change_mask(SIG_SETMASK, blocked | wish.mask | itself);
    }
    reinterpret_cast<Handler>(reinterpret_cast<void*>(handler))(signal, info, raw_context);
}

bool is_function(sighandler_t handler) { return handler != SIG_DFL && handler != SIG_IGN; }

void install_claimed() {
    // The recorder's own signals never come within a system call, so the program's flag can hold.
    const Wish& wish = wishes[claim.signal];
    const bool interrupts = is_function(wish.handler) && (wish.flags & SA_RESTART) == 0;
    install(claim.signal, interrupts ? claim.flags & ~SA_RESTART : claim.flags, ~Mask{0});
}

// MPI and its transports have handlers too: for crashes, for UCX's debug signal, and whichever they
// set in MPI_Init. Those do not make them the program's code.
void note_handler(int signal, sighandler_t handler) {
    constexpr Mask debugging = bit(SIGHUP) | bit(SIGILL) | bit(SIGTRAP) | bit(SIGABRT) |
                               bit(SIGBUS) | bit(SIGFPE) | bit(SIGSEGV);
    const bool is_in_call = local.thread != nullptr && local.thread->state().depth != 0;
    if (is_function(handler) && (debugging & bit(signal)) == 0 && !is_in_call) {
        mark_as_program_code(reinterpret_cast<void*>(handler));
    }
}

// The program has sized its signal stack for its own handlers, and not for ours on top of them.
Mask hold_back_claimed(int signal, Action action) {
    const Mask mask = bits_of(action.sa_mask);
    const bool is_needed = claim.signal != 0 && is_function(action.sa_handler) &&
                           (action.sa_flags & SA_ONSTACK) != 0 && (mask & bit(claim.signal)) == 0;
    wishes[signal].holds_back_claimed = is_needed;
    if (!is_needed) return 0;
    set_bits(action.sa_mask, mask | bit(claim.signal));
    kernel_action(signal, &action, nullptr);
    return bit(claim.signal);
}

}  // namespace

void claim_signal(const SignalClaim& wanted) {
    Action before{};
    kernel_action(wanted.signal, nullptr, &before);
    if (before.sa_sigaction != on_signal) remember(wanted.signal, before);
    claim = wanted;
    install_claimed();
}

void review_inherited_mask(const Exclusive& section) {
    const Mask mask = outer_signal_mask(section);
    blocks_claimed = false;
    // With all signals blocked it may be in a handler, whose return we would not hear of.
    if (implies_claimed(mask)) return;
    sigset_t inherited{};
    set_bits(inherited, mask);
    review_mask(SIG_SETMASK, inherited);
}

void watch_fatal_signals() {
    // The first process of a namespace is not killed by signals that it leaves at their default.
    watching = gate.pid != 1;
    for (int signal = 1; signal < NSIG; ++signal) {
        if ((fatal_signals & bit(signal)) != 0 && !is_claimed(signal)) review_action(signal);
    }
}

void stop_watching_fatal_signals() {
    watching = false;
    for (int signal = 1; signal < NSIG; ++signal) {
        Action action{};
        if (is_claimed(signal) || kernel_action(signal, nullptr, &action) != 0 ||
            action.sa_sigaction != on_signal) {
            continue;
        }
        disguise_action(signal, action);
        kernel_action(signal, &action, nullptr);
    }
}

bool is_claimed(int signal) { return signal == claim.signal && signal != 0; }

[[gnu::hot]] bool is_recorders_signal(const siginfo_t& info) {
    return is_claimed(info.si_signo) && claim.is_ours(info);
}

void exchange_claimed_action(const Action* wanted, Action* previous) {
    const Action copy = wanted != nullptr ? *wanted : Action{};
    if (previous != nullptr) {
        kernel_action(claim.signal, nullptr, previous);
        disguise_action(claim.signal, *previous);
    }
    if (wanted == nullptr) return;
    if (!owns_wishes()) {
        kernel_action(claim.signal, &copy, nullptr);
        return;
    }
    remember(claim.signal, copy);
    install_claimed();
    note_handler(claim.signal, copy.sa_handler);
}

void disguise_action(int signal, Action& reported) {
    if (reported.sa_sigaction != on_signal) {
        if (wishes[signal].holds_back_claimed) {
            set_bits(reported.sa_mask, bits_of(reported.sa_mask) & ~bit(claim.signal));
        }
        return;
    }
    reported.sa_handler = wishes[signal].handler;
    reported.sa_flags = wishes[signal].flags;
    set_bits(reported.sa_mask, wishes[signal].mask);
}

void review_action(int signal) {
    Action action{};
    if (!owns_wishes() || kernel_action(signal, nullptr, &action) != 0 ||
        action.sa_sigaction == on_signal) {
        return;
    }
    const bool is_handled = is_function(action.sa_handler);
    note_handler(signal, action.sa_handler);
    const Mask held_back = hold_back_claimed(signal, action);
    if (!watching || (fatal_signals & bit(signal)) == 0) return;
    if (action.sa_handler == SIG_DFL) {
        remember(signal, action);
        install(signal, SA_ONSTACK, ~Mask{0});
    } else if (is_handled && (action.sa_flags & SA_RESETHAND) != 0) {
        // The kernel would go back to the default action without our knowing.
        remember(signal, action);
        install(signal, action.sa_flags, bits_of(action.sa_mask) | held_back);
    }
}

const sigset_t* mask_for_kernel(int how, const sigset_t* wanted, sigset_t& room) {
    if (wanted == nullptr || claim.signal == 0) return wanted;
    const Mask mask = bits_of(*wanted);
    const bool has_claimed = (mask & bit(claim.signal)) != 0;
    const bool has_witness = (mask & bit(witness)) != 0;
    if (has_claimed != has_witness && has_claimed == (how == SIG_UNBLOCK)) {
        witness_is_unreliable = true;
    }
    if (how == SIG_UNBLOCK || !implies_claimed(mask)) return wanted;
    room = {};
    set_bits(room, mask & ~bit(claim.signal));
    return &room;
}

void review_mask(int how, const sigset_t& given) {
    if (claim.signal == 0) return;
    const bool is_named = (bits_of(given) & bit(claim.signal)) != 0;
    const bool is_blocked = is_named && how != SIG_UNBLOCK;
    if ((!is_named && how != SIG_SETMASK) || is_blocked == blocks_claimed || !owns_wishes()) return;
    claim.set_blocked(blocks_claimed = is_blocked);
    sigset_t pending = given;
    if (is_blocked) disguise_pending(pending);
}

void disguise_mask(sigset_t& reported) {
    const Mask mask = bits_of(reported);
    if (implies_claimed(mask)) set_bits(reported, mask | bit(claim.signal));
}

// Only by taking a signal can one tell whose it is.
void disguise_pending(sigset_t& reported) {
    if (claim.signal == 0 || (bits_of(reported) & bit(claim.signal)) == 0) return;
    const Mask only = bit(claim.signal);
    const timespec no_wait{};
    siginfo_t info{};
    while (sys::call(SYS_rt_sigtimedwait, &only, &info, &no_wait, sizeof only) == claim.signal) {
        if (!claim.is_ours(info)) return put_back(info);
    }
    set_bits(reported, bits_of(reported) & ~only);
}

void prepare_signals_for_exec() {
    if (claim.signal != 0 && wishes[claim.signal].handler == SIG_IGN) {
        set_plain_action(claim.signal, SIG_IGN);
    }
}

void restore_signals_after_exec() {
    if (claim.signal != 0 && owns_wishes()) install_claimed();
}

}  // namespace trace_run::preload
