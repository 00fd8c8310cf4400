// What differs between the ABIs of Open MPI and MPICH. This folder is compiled once for each MPI,
// against its mpi.h and in a namespace of its own, and is linked to none.
#pragma once

#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#include <mpi.h>

#include <bit>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "interpose/mpi/dispatch.hpp"
#include "preload/call.hpp"
#include "preload/symbols.hpp"

// Calls the MPI library itself, past every tool.
#define TRACE_RUN_PMPI(name) \
    reinterpret_cast<decltype(&P##name)>(trace_run::mpi::next_definitions[2 * name##_id + 1])

namespace trace_run::mpi::TRACE_RUN_BACKEND {

namespace event = journal::event;
using journal::Awaited;
using preload::Call;

#if defined(OPEN_MPI)

inline constexpr const char* abi_proof = "ompi_mpi_comm_world";

// Predefined handles are the addresses of the library's variables, or of the program's copies.
template <preload::Name name>
[[gnu::always_inline]] inline void* predefined() {
    static constinit preload::Relaxed<void*> address;
    if (address == nullptr) [[unlikely]]
        address = preload::find_first_symbol(name.text).address;
    return address;
}
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) (static_cast<type>(predefined<#global>()))

inline std::uint64_t bytes_in(const MPI_Status& status) { return status._ucount; }
inline bool was_cancelled(const MPI_Status& status) { return status._cancelled != 0; }
inline int error_class(int code) { return code; }

#elif defined(MPICH_NAME)

inline constexpr const char* abi_proof = "MPIR_Dup_fn";

inline std::uint64_t bytes_in(const MPI_Status& status) {
    const std::uint64_t high = static_cast<unsigned>(status.count_hi_and_cancelled) >> 1;
    return high << 32 | static_cast<unsigned>(status.count_lo);
}
inline bool was_cancelled(const MPI_Status& status) {
    return (status.count_hi_and_cancelled & 1) != 0;
}
inline int error_class(int code) { return code & 0x7f; }

#else
#error "this mpi.h is neither Open MPI's nor of the MPICH family"
#endif

template <class Handle>
std::uintptr_t key(Handle handle) {
    if constexpr (std::is_pointer_v<Handle>) {
        return reinterpret_cast<std::uintptr_t>(handle);
    } else {
        return static_cast<std::make_unsigned_t<Handle>>(handle);
    }
}

// The sizes of predefined types, which never change: a handle in the low bits, and its size above.
// A derived type's handle may be given out again, so it has `must_ask`.
inline constexpr unsigned known_type_bits = 7;
inline constexpr unsigned handle_bits = 48;
inline constexpr std::uint64_t must_ask = 0xffff;
inline constinit std::array<preload::Relaxed<std::uint64_t>, 1U << known_type_bits> known_types{};

inline bool is_predefined(MPI_Datatype type) {
#if defined(OPEN_MPI)
    std::array<int, 3> counts{};
    int combiner = 0;
    TRACE_RUN_PMPI(MPI_Type_get_envelope)(type, counts.data(), &counts[1], &counts[2], &combiner);
    return combiner == MPI_COMBINER_NAMED;
#else
    // Asking would be an error for a type with large counts. The top two bits are the handle's
    // kind.
    constexpr std::uintptr_t built_in = 1;
    return key(type) >> 30 == built_in;
#endif
}

[[gnu::noinline]] inline std::uint64_t ask_size(MPI_Datatype type) {
    MPI_Count answer = 0;
    TRACE_RUN_PMPI(MPI_Type_size_x)(type, &answer);
    const auto size = static_cast<std::uint64_t>(std::max<MPI_Count>(answer, 0));
    preload::Relaxed<std::uint64_t>& known =
        known_types[preload::spread(key(type), known_type_bits)];
    // A predefined type keeps its place. A derived one is only spared the question of what it is.
    const std::uint64_t as_derived = key(type) | must_ask << handle_bits;
    const std::uint64_t holder = known;
    if ((holder == 0 || holder >> handle_bits == must_ask) && holder != as_derived &&
        key(type) >> handle_bits == 0) {
        known =
            size < must_ask && is_predefined(type) ? key(type) | size << handle_bits : as_derived;
    }
    return size;
}

// Only for arguments that the library has accepted: it would raise an error for a bad type.
[[gnu::always_inline]] inline std::uint64_t size_of(MPI_Count count, MPI_Datatype type) {
    if (count <= 0) return 0;
    // It is less than `must_ask` only if the handles agree.
    std::uint64_t size = std::rotl(
        known_types[preload::spread(key(type), known_type_bits)] ^ key(type), 64 - handle_bits);
    if (size >= must_ask || size == 0) [[unlikely]]
        size = ask_size(type);
    return static_cast<std::uint64_t>(count) * size;
}

// A truncated message has been taken off the queue all the same.
inline bool has_received(int code) {
    return code == MPI_SUCCESS || error_class(code) == MPI_ERR_TRUNCATE;
}

// The program's status, or ours if it asks for none.
class Status {
public:
    explicit Status(MPI_Status* theirs) : status_(theirs != MPI_STATUS_IGNORE ? theirs : &own_) {}
    Status(const Status&) = delete;
    Status& operator=(const Status&) = delete;
    [[nodiscard]] MPI_Status* get() const { return status_; }
    const MPI_Status& operator*() const { return *status_; }

private:
    MPI_Status own_;
    MPI_Status* status_;
};

template <std::size_t Index, class... Arguments>
auto argument(Arguments... arguments) {
    return std::get<Index>(std::tuple(arguments...));
}

template <std::size_t Back = 0, class... Arguments>
auto last_argument(Arguments... arguments) {
    return argument<sizeof...(Arguments) - 1 - Back>(arguments...);
}

inline std::uint32_t as_number(int value) { return static_cast<std::uint32_t>(value); }

}  // namespace trace_run::mpi::TRACE_RUN_BACKEND
