// The CPython in this process, if there is one: as the program, or in a library that it loads.
#pragma once

#include "preload/modules.hpp"
#include "unwind/python/layout.hpp"
#include "unwind/python/peek.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::unwind::python {

struct Interpreter {
    Layout layout;
    const link_map* module;
    preload::Extent extent;
    bool is_linked_in;  // its module also holds the code of a program that embeds it
    bool is_library;
    void* (*state_of_thread)();
    std::uintptr_t runtime;

    // The calling thread's PyThreadState, whether or not it holds the GIL; 0 if it has none.
    [[nodiscard]] std::uintptr_t thread_state(const Peek& peek) const;
};

inline constinit std::atomic<const Interpreter*> found_interpreter{nullptr};

// Null unless there is one that is understood.
inline const Interpreter* interpreter() {
    return found_interpreter.load(std::memory_order_acquire);
}

// Looks through the modules that are loaded, under the loader's lock.
const Interpreter* find_interpreter();

// Whether Python's frames stand for the native frame at this address.
bool is_replaced(const Interpreter& python, std::uintptr_t address);

}  // namespace trace_run::unwind::python

#pragma GCC visibility pop
