#include "unwind/python/interpreter.hpp"

#include <link.h>
#include <pthread.h>

#include <climits>

#include "journal/text.hpp"
#include "preload/hooks.hpp"
#include "preload/process.hpp"
#include "preload/surroundings.hpp"
#include "preload/symbols.hpp"
#include "preload/threads.hpp"
#include "unwind/frames/modules.hpp"
#include "unwind/python/sites.hpp"

namespace trace_run::unwind::python {
namespace {

using preload::find_symbol_in;

// Every CPython defines the first, and every PyPy the second.
constexpr std::array<const char*, 2> telltales{"PyGILState_GetThisThreadState",
                                               "pypy_main_startup"};

constinit Interpreter the_interpreter{};
constinit preload::Relaxed<bool> is_settled;
constinit preload::Relaxed<std::uintptr_t> mpi4py_start;
constinit preload::Relaxed<std::uintptr_t> mpi4py_size;

struct Release {
    int minor = 0;  // 0: before 3.10
    bool is_final = true;
};

Release release_of(const link_map& module) {
    if (const preload::Symbol symbol = find_symbol_in(&module, "Py_Version")) {
        const unsigned long version = *static_cast<const unsigned long*>(symbol.address);
        constexpr unsigned candidate = 0xc;  // from here on a release's structures are settled
        return {version >> 24 == 3 ? static_cast<int>(version >> 16 & 0xff) : INT_MAX,
                (version >> 4 & 0xf) >= candidate};
    }
    return {find_symbol_in(&module, "Py_NewRef") ? 10 : 0};
}

// What the module is, if it is not understood.
std::string_view oddity_of(const link_map& module, Release release) {
    if (!find_symbol_in(&module, telltales[0])) return "PyPy";
    if (release.minor == 0) return "a Python before 3.10";
    if (layout_of(release.minor) == nullptr) return "a newer Python";
    if (!release.is_final) return "an alpha or beta release of Python";
    if (find_symbol_in(&module, "_Py_DecRefShared")) return "a free-threaded Python";
    // Until 3.13 that gave objects a longer header.
    if (release.minor < 13 && find_symbol_in(&module, "_Py_ForgetReference"))
        return "a Python built with Py_TRACE_REFS";
    return find_symbol_in(&module, "_PyRuntime") ? "" : "an unknown kind of Python";
}

void adopt(const link_map& module) {
    const Release release = release_of(module);
    const std::string_view oddity = oddity_of(module, release);
    void* getter = find_symbol_in(&module, telltales[0]).address;
    Memory memory;
    const LoadedModule loaded = find_module(reinterpret_cast<std::uintptr_t>(getter), memory);
    const preload::Exclusive section;
    if (is_settled) return;
    is_settled = true;
    if (!oddity.empty()) {
        journal::FixedText<200> note;
        note << "the program runs " << oddity << ", so stacks and sites show the interpreter in "
             << "place of Python functions; CPython 3." << layouts.front().minor << " to 3."
             << layouts.back().minor << " with the GIL is understood";
        return preload::leave_note(note.view());
    }
    const std::string_view file =
        journal::base_name(module.l_name[0] != '\0' ? module.l_name : preload::executable_path());
    the_interpreter = {
        *layout_of(release.minor),
        &module,
        {loaded.start, loaded.end},
        !file.starts_with("python") && !file.starts_with("libpython"),
        module.l_prev != nullptr,
        reinterpret_cast<void* (*)()>(getter),
        reinterpret_cast<std::uintptr_t>(find_symbol_in(&module, "_PyRuntime").address)};
    found_interpreter.store(&the_interpreter, std::memory_order_release);
    preload::script_locator = locate_call;
    preload::forget_sites(preload::every_module);
}

void look_at_module(std::uintptr_t address) {
    Memory memory;
    const LoadedModule loaded = find_module(address, memory);
    if (find_symbol_in(loaded.map, "PyInit_MPI") && mpi4py_size == 0) {
        mpi4py_start = loaded.start;
        mpi4py_size = loaded.end - loaded.start;
    }
    for (const char* name : telltales) {
        if (!is_settled && find_symbol_in(loaded.map, name)) adopt(*loaded.map);
    }
}

void forget_if_unloaded() {
    const Interpreter* python = interpreter();
    if (python == nullptr || preload::find_first_symbol(telltales[0]).module == python->module)
        return;
    found_interpreter = nullptr;
    is_settled = false;
}

std::uintptr_t registered_thread_state(const Interpreter& python, const Peek& peek) {
    const Layout::Registry& at = python.layout.registry;
    const auto follow = [&](std::uintptr_t object, Layout::Offset stated) {
        return peek.word(object + peek.word(python.runtime + stated));
    };
    // Other threads may change the lists meanwhile.
    int steps = 1 << 14;
    for (std::uintptr_t owner = follow(python.runtime, at.interpreters); owner != 0 && --steps > 0;
         owner = follow(owner, at.next_interpreter)) {
        for (std::uintptr_t state = follow(owner, at.threads); state != 0 && --steps > 0;
             state = peek.word(state + at.next_thread)) {
            if (peek.word(state + at.thread_id) == pthread_self()) return state;
        }
    }
    return 0;
}

TRACE_RUN_HOOKS interpreter_hooks{
    .loaded = [] { find_interpreter(); },
    .unloaded = forget_if_unloaded,
    .module_defined = look_at_module,
};

}  // namespace

// Python's own function is one call of pthread_getspecific. From 3.15 it reads a thread-local
// variable, for which a library's code may allocate.
std::uintptr_t Interpreter::thread_state(const Peek& peek) const {
    if (layout.registry.threads != 0 && is_library) {
        return registered_thread_state(*this, peek);
    }
    const bool is_loaded = peek.has(reinterpret_cast<std::uintptr_t>(state_of_thread), 1);
    return is_loaded ? reinterpret_cast<std::uintptr_t>(state_of_thread()) : 0;
}

const Interpreter* find_interpreter() {
    for (const char* name : telltales) {
        if (is_settled) break;
        if (const preload::Symbol symbol = preload::find_first_symbol(name)) adopt(*symbol.module);
    }
    return interpreter();
}

bool is_replaced(const Interpreter& python, std::uintptr_t address) {
    return address - mpi4py_start < mpi4py_size ||
           (!python.is_linked_in && python.extent.contains(reinterpret_cast<void*>(address)));
}

}  // namespace trace_run::unwind::python
