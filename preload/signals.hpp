// The tracer's signal handlers, and how they are kept out of the program's sight.
//
// One stands in for the default action of each fatal signal, to note how the process died. A
// recorder may claim one more signal for itself.
#pragma once

#include <csignal>

#include "preload/exclusive.hpp"

namespace trace_run::preload {

struct SignalClaim {
    int signal = 0;  // SIGURG, or one whose default action ends the process
    // Others of that number are the program's, and get what it has asked for.
    bool (*is_ours)(const siginfo_t& info) = nullptr;
    // Runs with all signals blocked. errno is kept for it.
    void (*handle)(const siginfo_t& info, ucontext_t& context) = nullptr;
    // While a thread really blocks the signal, one of the recorder's would stay pending, and then
    // interrupt a ppoll or be read from a signalfd. So the recorder must stop raising it.
    void (*set_blocked)(bool is_blocked) = nullptr;
    int flags = SA_RESTART;  // for sigaction
};

// From now on, and in forked children, the program can neither replace the handler nor receive the
// recorder's signals. Blocking all signals leaves this one open, though it reads back as blocked.
// There is one claim for each process.
void claim_signal(const SignalClaim& claim);
// For a thread whose recorder has just started: calls `set_blocked` if it was born with the block.
void review_inherited_mask(const Exclusive& section);

// The rest is for the wrappers of libc's signal functions.

void watch_fatal_signals();
// For a forked child that is the first process of a namespace.
void stop_watching_fatal_signals();

bool is_claimed(int signal);
bool is_recorders_signal(const siginfo_t& info);

// sigaction as the program sees it, for the claimed signal.
void exchange_claimed_action(const struct sigaction* wanted, struct sigaction* previous);
// Turns what the kernel reported into what the program had set.
void disguise_action(int signal, struct sigaction& reported);
// The program has just set the action of a signal that is not claimed.
void review_action(int signal);

// `how` is as for sigprocmask. Returns `wanted`, or a changed copy of it in `room`.
const sigset_t* mask_for_kernel(int how, const sigset_t* wanted, sigset_t& room);
// The kernel has taken this change of the calling thread's mask.
void review_mask(int how, const sigset_t& given);
void disguise_mask(sigset_t& reported);
void disguise_pending(sigset_t& reported);

// An ignored signal stays ignored across an exec, while a handled one does not.
void prepare_signals_for_exec();
void restore_signals_after_exec();

}  // namespace trace_run::preload
