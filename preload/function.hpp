// The description of a traced function.
#pragma once

#include <cstdint>

#include "journal/function.hpp"
#include "journal/settings.hpp"

namespace trace_run::preload {

// Which of the calls made during a call are recorded.
enum class Inside : std::uint8_t {
    all,      // it calls nothing itself, so they are a signal handler's
    program,  // only those of the program's own callbacks and handlers
    file_io,  // those, and the file I/O that MPI-IO does
};

// Its address is its identity.
struct Function {
    const char* name;
    journal::Api api;
    journal::Role role;
    Inside inside = Inside::program;
};

// A region or a counter, which is made when the program first names it.
struct NamedFunction : Function {
    std::size_t name_size;
    std::string_view file;
    std::uint32_t line;
    mutable std::uint32_t id;
    mutable std::uint32_t journal_number;  // of the journal in which it has that id
};

inline const NamedFunction* as_named(const Function& function) {
    const bool is_named = function.role == journal::Role::region ||
                          function.role == journal::Role::script_function ||
                          function.role == journal::Role::counter;
    return is_named ? static_cast<const NamedFunction*>(&function) : nullptr;
}

// The function's number in the journal, where it is defined on first use.
std::uint32_t function_id(const Function& function);

// For a new journal.
void reset_functions();

}  // namespace trace_run::preload
