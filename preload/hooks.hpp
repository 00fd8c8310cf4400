// How the recorders hear of the life of the process, without this folder knowing them.
#pragma once

#include <cstdint>
#include <span>

namespace trace_run::preload {

struct Thread;

// `started`, `thread_began`, `thread_ending`, `ending` and `module_defined` run inside an Exclusive
// section.
struct alignas(64) Hooks {
    void (*started)(bool forked) = nullptr;  // the process has a new journal, or a new image
    void (*loaded)() = nullptr;              // libc is ready, and main has not begun
    void (*thread_began)(Thread&) = nullptr;
    void (*thread_leaving)() = nullptr;  // its open calls are about to be given up
    void (*thread_ending)(Thread&) = nullptr;
    void (*pausing)() = nullptr;  // calls are still recorded
    void (*resumed)() = nullptr;
    void (*ending)() = nullptr;
    void (*exiting)() = nullptr;  // exit has run the program's handlers; `ending` follows
    // It is about to exit, exec, abort or die: perhaps in a signal handler, or in a vfork child.
    void (*leaving)() = nullptr;
    void (*unloaded)() = nullptr;  // dlclose has returned
    // The innermost open call of the busy thread needs a call path; unless `afresh`, the one last
    // seen at its site and stack depth will do. This may move the sites.
    void (*path_wanted)(Thread&, bool afresh) = nullptr;
    // The journal has a new module, which is mapped here. Perhaps in a signal handler.
    void (*module_defined)(std::uintptr_t start) = nullptr;
};

// The linker collects these, so they are in place before any constructor has run.
#define TRACE_RUN_HOOKS \
    [[gnu::used, gnu::section("trace_run_hooks")]] constinit trace_run::preload::Hooks

std::span<const Hooks> all_hooks();

template <class Hook, class... Arguments>
void run_hooks(Hook Hooks::*hook, Arguments&&... arguments) {
    for (const Hooks& hooks : all_hooks()) {
        if (hooks.*hook != nullptr) (hooks.*hook)(arguments...);
    }
}

}  // namespace trace_run::preload
