// One back end: a wrapper for each function in its mpi.h.
#include "interpose/mpi/backend/communicators.hpp"
#include "interpose/mpi/backend/completion.hpp"
#include "interpose/mpi/backend/file_io.hpp"
#include "interpose/mpi/backend/one_sided.hpp"
#include "interpose/mpi/backend/paused.hpp"
#include "interpose/mpi/backend/point_to_point.hpp"

namespace trace_run::mpi::TRACE_RUN_BACKEND {
namespace {

template <Id Function, class Signature, class Handler>
void install_both(std::span<void*, entry_count> wrappers) {
    constexpr std::uint32_t entry = 2 * Function;
    using Both = Wrapper<Signature>;
    wrappers[entry] = reinterpret_cast<void*>(&Both::template call<entry, Handler>);
    wrappers[entry + 1] = reinterpret_cast<void*>(&Both::template call<entry + 1, Handler>);
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

void install(std::span<void*, entry_count> wrappers) {
#define TRACE_RUN_WRAPPER(name, ...) \
    install_both<name##_id, decltype(P##name), __VA_ARGS__>(wrappers);
#include TRACE_RUN_BACKEND_FUNCTIONS
}

TRACE_RUN_MPI_BACKEND backend{abi_proof, MPI_VERSION, install};

}  // namespace
}  // namespace trace_run::mpi::TRACE_RUN_BACKEND
