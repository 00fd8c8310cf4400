// The environment of the shell that system and popen start.
#pragma once

#include <unistd.h>

#include "preload/pages.hpp"
#include "preload/single_threaded.hpp"
#include "preload/variables.hpp"

namespace trace_run::preload {

// They take it from `environ`, so if that lacks our variables it is replaced for the while. With
// other threads about, that could undo a setenv, and the shell runs untraced instead.
class ShellEnvironment {
public:
    ShellEnvironment() {
        if (!is_single_threaded()) return;
        const TracedEnvironment complete(environ);
        size_ = complete.room();
        // Not on the stack: a signal handler may jump out of the call.
        if (size_ != 0) memory_ = map_pages(size_);
        if (memory_ != nullptr) environ = const_cast<char**>(complete.build(memory_));
    }
    ~ShellEnvironment() {
        if (memory_ == nullptr || environ != memory_) return;
        environ = original_;
        unmap_pages(memory_, size_);
    }
    ShellEnvironment(const ShellEnvironment&) = delete;
    ShellEnvironment& operator=(const ShellEnvironment&) = delete;

private:
    char** original_ = environ;
    void* memory_ = nullptr;
    std::size_t size_ = 0;
};

}  // namespace trace_run::preload
