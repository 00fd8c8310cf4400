// Forking and ending, and the other calls after which the tracer's picture of the process is stale.
#include <unistd.h>

#include <cstdlib>

#include "interpose/io/file_call.hpp"
#include "interpose/libc_wrapper.hpp"
#include "interpose/openmp/runtimes.hpp"
#include "preload/hooks.hpp"
#include "preload/process.hpp"
#include "preload/threads.hpp"

// A vfork child returns into its parent's stack, so no frame of ours may lie between the two. The
// table stays empty, which sends every call through the resolver.
asm(".text\n" TRACE_RUN_JUMP_STUB_MACRO TRACE_RUN_RESOLVER("trace_run_vfork_resolver",
                                                           "trace_run_before_vfork")
    "jump_stub vfork, trace_run_no_jumps, 0, trace_run_vfork_resolver\n"
    "jump_stub __vfork, trace_run_no_jumps, 0, trace_run_vfork_resolver\n"
    ".purgem jump_stub\n");

extern "C" {
[[gnu::used]] constinit void* trace_run_no_jumps = nullptr;

[[gnu::used]] void* trace_run_before_vfork() {
    if (trace_run::preload::is_tracing()) trace_run::preload::expect_vfork();
    return reinterpret_cast<void*>(trace_run::preload::next<"vfork", pid_t()>());
}
}

namespace trace_run::interpose {
namespace {

struct Fork {
    static constexpr Kind kind{Api::osrt, Role::function, Inside::program};

    static pid_t run(Origin origin, auto real, auto... arguments) {
        SharedCall call(origin);
        const pid_t child = real(arguments...);
        if (child != 0) call.end(SharedCall::As::event);
        return child;
    }
};

constinit int quick_exit_status = 0;

// The first to be registered is the last to run.
TRACE_RUN_HOOKS life_hooks{.loaded = [] {
    const preload::Unobserved unobserved;
    at_quick_exit([] { preload::finish_process(quick_exit_status); });
}};

}  // namespace

TRACE_RUN_WRAP(fork, fork, Fork, pid_t)

#define TRACE_RUN_EXIT(symbol)                   \
    TRACE_RUN_EXPORT(void, symbol, int status) { \
        settle_descriptors();                    \
        preload::finish_process(status);         \
        TRACE_RUN_REAL(symbol)(status);          \
    }
TRACE_RUN_EXIT(_exit)
TRACE_RUN_EXIT(_Exit)

TRACE_RUN_EXPORT(void, quick_exit, int status) {
    quick_exit_status = status;
    TRACE_RUN_REAL(quick_exit)(status);
}

// The parent leaves from inside libc, where no wrapper sees it.
TRACE_RUN_EXPORT(int, daemon, int keep_folder, int keep_descriptors) {
    preload::note_ending(journal::Ending::exit, 0);
    const int result = TRACE_RUN_REAL(daemon)(keep_folder, keep_descriptors);
    preload::withdraw_ending();
    return result;
}

#define TRACE_RUN_JUMP(symbol)                                \
    TRACE_RUN_EXPORT(void, symbol, void* target, int value) { \
        preload::abandon_open_calls();                        \
        TRACE_RUN_REAL(symbol)(target, value);                \
    }
TRACE_RUN_JUMP(longjmp)
TRACE_RUN_JUMP(_longjmp)
TRACE_RUN_JUMP(siglongjmp)
TRACE_RUN_JUMP(__longjmp_chk)

TRACE_RUN_EXPORT(int, dlclose, void* library) {
    preload::pin_lasting_modules();
    const int result = TRACE_RUN_REAL(dlclose)(library);
    openmp::forget_unloaded_runtimes();
    if (preload::is_tracing()) {
        preload::forget_unloaded_sites();
        preload::run_hooks(&preload::Hooks::unloaded);
    }
    return result;
}

}  // namespace trace_run::interpose
