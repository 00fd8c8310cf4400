#include "interpose/mpi/dispatch.hpp"

#include "interpose/mpi/absent.hpp"
#include "preload/call.hpp"
#include "preload/pause.hpp"
#include "preload/process.hpp"
#include "preload/symbols.hpp"

#pragma GCC visibility push(hidden)
extern "C" {
extern const trace_run::mpi::Backend __start_trace_run_mpi[];
extern const trace_run::mpi::Backend __stop_trace_run_mpi[];

// Where each exported symbol jumps; null until it is known.
[[gnu::used]] constinit std::array<void*, trace_run::mpi::entry_count> trace_run_mpi_jumps{};
}
#pragma GCC visibility pop

namespace trace_run::mpi {
namespace {

using journal::Role;
using preload::Inside;

constexpr preload::Function describe(const char* name, Role role) {
    const bool on_file = role == Role::file_io || role == Role::file_metadata;
    return {name, journal::Api::mpi, role, on_file ? Inside::file_io : Inside::program};
}

enum class State : std::uint8_t { unknown, traced, passing };

constinit std::atomic<State> state{State::unknown};
constinit std::array<void*, entry_count> wrappers{};

void* find_next(std::size_t entry) {
    return preload::find_lasting_symbol(symbol_of(entry).c_str()).address;
}

// Of the back ends with the library's ABI, the one for its version of the standard.
const Backend* choose_backend() {
    auto* get_version =
        reinterpret_cast<int (*)(int*, int*)>(find_next(2 * MPI_Get_version_id + 1));
    const Backend* chosen = nullptr;
    for (const Backend& backend : std::span(__start_trace_run_mpi, __stop_trace_run_mpi)) {
        if (get_version == nullptr || !preload::find_late_symbol(backend.proof)) continue;
        int standard = 0;
        int revision = 0;
        get_version(&standard, &revision);
        if (chosen == nullptr || backend.standard == standard) chosen = &backend;
    }
    return chosen;
}

// What a program gets if it found one of our symbols by name although it has no such function.
int missing_function() {
    constexpr int any_error = 1;
    return any_error;
}

// For when MPI is not recorded. Other tools take further arguments, as many as fit in registers.
template <std::size_t Entry>
int control(int level, void* a, void* b, void* c, void* d, void* e) {
    control_tracing(level);
    return reinterpret_cast<int (*)(int, ...)>(next_definitions[Entry])(level, a, b, c, d, e);
}

void* untraced_target(std::size_t entry) {
    constexpr std::size_t first = std::size_t{2} * MPI_Pcontrol_id;
    if (entry / 2 != MPI_Pcontrol_id) return next_definitions[entry];
    return reinterpret_cast<void*>(entry == first ? control<first> : control<first + 1>);
}

}  // namespace

SymbolName symbol_of(std::size_t entry) {
    SymbolName name;
    name << (entry % 2 == 0 ? "" : "P") << functions[entry / 2].name;
    return name;
}

void control_tracing(int level) {
    if (level == 0) preload::pause_tracing();
    if (level == 1) preload::resume_tracing();
}

const std::array<preload::Function, function_count> functions{
#define TRACE_RUN_FUNCTION(name, role) describe(#name, Role::role),
#include "interpose/mpi/mpi_functions.inc"
#undef TRACE_RUN_FUNCTION
};

constinit std::array<void*, entry_count> next_definitions{};

// Threads that race here all store the same values.
bool load_backend() {
    if (state != State::unknown) return state == State::traced;
    if (find_next(std::size_t{2} * MPI_Init_id) == nullptr) return false;
    hide_absent_functions();
    preload::insist_on_tracing();
    const bool wanted = preload::is_paused()
                            ? (preload::gate.chosen & journal::bit(journal::Api::mpi)) != 0
                            : preload::may_trace(journal::Api::mpi);
    const Backend* backend = wanted ? choose_backend() : nullptr;
    if (backend != nullptr) {
        for (std::size_t entry = 0; entry < entry_count; ++entry) {
            next_definitions[entry] = find_next(entry);
        }
        backend->install(wrappers);
    } else if (wanted) {
        preload::leave_note(
            "MPI calls were not recorded: this trace-run has no back end for the program's MPI "
            "library; if it has the ABI of Open MPI or MPICH, rebuild with -Dmpicc=PATH");
    }
    state = backend != nullptr ? State::traced : State::passing;
    return backend != nullptr;
}

extern "C" [[gnu::used]] void* trace_run_mpi_resolve(std::uint32_t entry) {
    const bool traced = load_backend() && wrappers[entry] != nullptr;
    void* next = find_next(entry);
    if (next == nullptr) return reinterpret_cast<void*>(missing_function);
    next_definitions[entry] = next;
    void* target = traced ? wrappers[entry] : untraced_target(entry);
    std::atomic_ref(trace_run_mpi_jumps[entry]).store(target, std::memory_order_release);
    return target;
}

}  // namespace trace_run::mpi
