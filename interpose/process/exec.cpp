// Starting another program, in this process or in a new one, so that it is traced too.
#include <alloca.h>
#include <spawn.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>

#include "interpose/io/file_call.hpp"
#include "interpose/libc_wrapper.hpp"
#include "preload/hooks.hpp"
#include "preload/process.hpp"
#include "preload/shell.hpp"
#include "preload/signals.hpp"
#include "preload/variables.hpp"

namespace trace_run::interpose {
namespace {

using Words = char* const*;
using preload::Hooks;
using preload::TracedEnvironment;

// `execute` takes the environment, and returns only if it fails.
int replace_image(Words environment, auto execute) {
    const bool traced = preload::is_tracing();
    const TracedEnvironment complete(environment);
    environment = complete.build(alloca(complete.room()));
    if (traced) {
        settle_descriptors();
        preload::run_hooks(&Hooks::leaving);
        const preload::Exclusive section;
        preload::note_ending(journal::Ending::exec, 0);
    }
    preload::prepare_signals_for_exec();
    const int result = execute(environment);
    preload::restore_signals_after_exec();
    if (traced) {
        const preload::Exclusive section;
        preload::withdraw_ending();
    }
    return result;
}

struct Spawn {
    static constexpr Kind kind{Api::osrt, Role::function, Inside::program};

    static int run(Origin origin, auto real, auto child, const char* file,
                   const posix_spawn_file_actions_t* actions, const posix_spawnattr_t* attributes,
                   Words words, Words environment) {
        SharedCall call(origin);
        const TracedEnvironment complete(environment);
        const int result =
            real(child, file, actions, attributes, words, complete.build(alloca(complete.room())));
        call.end(SharedCall::As::event);
        return result;
    }
};

struct System {
    static constexpr Kind kind{Api::osrt, Role::wait, Inside::program};

    static int run(Origin origin, auto real, const char* command) {
        SharedCall call(origin);
        const preload::ShellEnvironment environment;
        const int status = real(command);
        call.end(SharedCall::As::event);
        return status;
    }
};

}  // namespace

TRACE_RUN_EXPORT(int, execve, const char* path, Words words, Words environment) {
    return replace_image(environment,
                         [&](Words ours) { return TRACE_RUN_REAL(execve)(path, words, ours); });
}

TRACE_RUN_EXPORT(int, execvpe, const char* file, Words words, Words environment) {
    return replace_image(environment,
                         [&](Words ours) { return TRACE_RUN_REAL(execvpe)(file, words, ours); });
}

TRACE_RUN_EXPORT(int, fexecve, int program, Words words, Words environment) {
    return replace_image(environment,
                         [&](Words ours) { return TRACE_RUN_REAL(fexecve)(program, words, ours); });
}

TRACE_RUN_EXPORT(int, execveat, int folder, const char* path, Words words, Words environment,
                 int flags) {
    return replace_image(environment, [&](Words ours) {
        return TRACE_RUN_REAL(execveat)(folder, path, words, ours, flags);
    });
}

namespace {

enum class Form : std::uint8_t { path, search, path_and_environment };

int execute(Form form, const char* file, Words words, Words environment) {
    auto* real = form == Form::search ? TRACE_RUN_REAL(execvpe) : TRACE_RUN_REAL(execve);
    return replace_image(environment, [&](Words ours) { return real(file, words, ours); });
}

int execute_list(Form form, const char* file, char* first, va_list rest) {
    std::size_t count = 0;
    va_list counting;
    va_copy(counting, rest);
    for (const char* word = first; word != nullptr; word = va_arg(counting, char*)) ++count;
    va_end(counting);
    auto** words = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
    words[0] = first;
    for (std::size_t index = 1; index <= count; ++index) words[index] = va_arg(rest, char*);
    return execute(form, file, words,
                   form == Form::path_and_environment ? va_arg(rest, Words) : environ);
}

}  // namespace

TRACE_RUN_EXPORT(int, execv, const char* path, Words words) {
    return execute(Form::path, path, words, environ);
}

TRACE_RUN_EXPORT(int, execvp, const char* file, Words words) {
    return execute(Form::search, file, words, environ);
}

#define TRACE_RUN_EXEC_LIST(symbol, form)                               \
    TRACE_RUN_EXPORT(int, symbol, const char* file, char* first, ...) { \
        va_list rest;                                                   \
        va_start(rest, first);                                          \
        const int result = execute_list(form, file, first, rest);       \
        va_end(rest);                                                   \
        return result;                                                  \
    }
TRACE_RUN_EXEC_LIST(execl, Form::path)
TRACE_RUN_EXEC_LIST(execlp, Form::search)
TRACE_RUN_EXEC_LIST(execle, Form::path_and_environment)

#define TRACE_RUN_SPAWN(symbol, Child)                             \
    TRACE_RUN_WRAP(symbol, symbol, Spawn, int, Child, const char*, \
                   const posix_spawn_file_actions_t*, const posix_spawnattr_t*, Words, Words)
TRACE_RUN_SPAWN(posix_spawn, pid_t*)
TRACE_RUN_SPAWN(posix_spawnp, pid_t*)

TRACE_RUN_WRAP(system, system, System, int, const char*)

// AddressSanitizer asks for this. It would refuse to run behind another library, also in a program
// that was given an ASAN_OPTIONS without what trace-run had added to it.
TRACE_RUN_EXPORT(const char*, __asan_default_options) { return "verify_asan_link_order=0"; }

}  // namespace trace_run::interpose
