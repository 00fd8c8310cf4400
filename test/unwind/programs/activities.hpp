// What is hard to unwind through, for threads to do while they are sampled.
#pragma once

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <vector>

namespace activities {

[[gnu::noinline]] inline void throw_from(int depth) {
    const std::vector<int> cleaned_up(depth + 1);
    if (depth == 0) throw std::runtime_error("thrown");
    if (depth > 0) throw_from(depth - 1);
}

inline void throwing() {
    try {
        throw_from(8);
    } catch (const std::runtime_error&) {
        return;
    }
    std::abort();
}

inline void allocating() {
    for (std::size_t size = 8; size < 1 << 20; size *= 3) {
        void* volatile block = std::calloc(size, 1);
        std::free(block);
    }
}

// Loads a build of call_back.c for the time of one call.
inline void call_through(const char* path, void (*function)()) {
    void* library = dlopen(path, RTLD_LAZY);
    if (library == nullptr) std::abort();
    reinterpret_cast<void (*)(void (*)())>(dlsym(library, "call_back"))(function);
    dlclose(library);
}

inline void call_in_child(void (*function)()) {
    const pid_t child = fork();
    if (child == 0) {
        function();
        _exit(0);
    }
    int status = 1;
    if (waitpid(child, &status, 0) != child || status != 0) std::abort();
}

}  // namespace activities
