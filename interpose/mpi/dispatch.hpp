// Routes the exported MPI symbols to the back end for the MPI that is in the process.
//
// Every function has two entries: 2 * Id for MPI_X and 2 * Id + 1 for PMPI_X. Each calls on to the
// next definition of its own name, so that another PMPI tool still sees its calls.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "journal/text.hpp"
#include "preload/function.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::mpi {

// The functions of all the MPIs that were built for. A suffix keeps mpi.h's macros off the names.
enum Id : std::uint32_t {
#define TRACE_RUN_FUNCTION(name, role) name##_id,
#include "interpose/mpi/mpi_functions.inc"
#undef TRACE_RUN_FUNCTION
    function_count
};

inline constexpr std::size_t entry_count = 2 * std::size_t{function_count};

extern const std::array<preload::Function, function_count> functions;
extern std::array<void*, entry_count> next_definitions;

using SymbolName = journal::FixedText<64>;
SymbolName symbol_of(std::size_t entry);

struct alignas(32) Backend {
    const char* proof;  // a symbol that libraries with this ABI define
    int standard;       // the MPI_VERSION of its mpi.h
    void (*install)(std::span<void*, entry_count> wrappers);
};

// The linker collects the back ends.
#define TRACE_RUN_MPI_BACKEND \
    [[gnu::used, gnu::section("trace_run_mpi")]] constinit trace_run::mpi::Backend

// Fills the tables at the first call. False if no back end fits, and calls pass through.
bool load_backend();

// What MPI_Pcontrol asks of the tracer: 0 pauses it, 1 resumes it, and other levels do nothing.
void control_tracing(int level);

}  // namespace trace_run::mpi

#pragma GCC visibility pop
