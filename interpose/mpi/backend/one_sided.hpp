// Windows, and one-sided transfers and their synchronisation.
#pragma once

#include "interpose/mpi/backend/communicators.hpp"

namespace trace_run::mpi::TRACE_RUN_BACKEND {

using Rma = journal::RmaKind;
using Sync = journal::RmaSyncKind;

// A window that was made out of our sight has the number 0, and gets no records.
inline WindowInfo& window_of(MPI_Win handle) {
    static constinit WindowInfo unknown{};
    WindowInfo* window = windows.find(key(handle));
    return window != nullptr ? *window : unknown;
}

[[gnu::noinline]] inline int end_window_collective(Call call, int code, WindowInfo& window, Op op) {
    call.stop();
    if (code == MPI_SUCCESS && window.id != 0) {
        call.add(event::WindowCollective{op, window.id, window.collectives++});
    }
    call.finish();
    return code;
}

template <Op Operation>
struct CreateWindow {
    static int run(Call& call, auto real, auto... arguments) {
        // The allocating forms return the memory between the communicator and the window.
        constexpr bool allocates = Operation == Op::create_and_allocate;
        Comm comm(last_argument < allocates ? 2 : 1 > (arguments...));
        comm.await(call, Awaited::Kind::collective);
        const int code = real(arguments...);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        WindowInfo window{.comm = comm.accepted().recorded_id, .allocated = allocates};
        if (window.comm != 0) {
            window.id = preload::store.next(journal::Counter::window);
            preload::store.define(journal::definition::Window{window.id, window.comm});
        }
        const MPI_Win* made = last_argument(arguments...);
        windows.insert(preload::Exclusive(), key(*made), window);
        return end_window_collective(call, code, window_of(*made), Operation);
    }
};

struct FreeWindow {
    static int run(Call& call, auto real, MPI_Win* variable) {
        if (variable == nullptr) return end_plainly(call, real(variable));
        const std::uintptr_t handle = key(*variable);
        const WindowInfo& known = window_of(*variable);
        WindowInfo freed = known;
        call.await({Awaited::Kind::window, freed.comm, -1, -1});
        const int code = end_window_collective(
            call, real(variable), freed,
            freed.allocated ? Op::destroy_and_deallocate : Op::destroy_handle);
        if (const preload::Exclusive section; code == MPI_SUCCESS && known.id == freed.id) {
            windows.erase(handle);
        }
        return code;
    }
};

struct NameWindow {
    static int run(Call& call, auto real, MPI_Win window, const char* name) {
        const int code = real(window, name);
        if (code == MPI_SUCCESS) define_name(journal::NameOf::window, window_of(window).id, name);
        return end_plainly(call, code);
    }
};

struct Fence {
    static int run(Call& call, auto real, int assertion, MPI_Win handle) {
        WindowInfo& window = window_of(handle);
        call.await({Awaited::Kind::window, window.comm, -1, -1});
        return end_window_collective(call, real(assertion, handle), window, Op::barrier);
    }
};

[[gnu::noinline]] inline int end_sync(Call call, int code, bool applies, Sync kind, MPI_Win handle,
                                      std::uint32_t target) {
    const std::uint32_t window = window_of(handle).id;
    call.stop();
    if (code == MPI_SUCCESS && applies && window != 0)
        call.add(event::RmaSync{kind, window, target});
    call.finish();
    return code;
}

struct LockTarget {
    static int run(Call& call, auto real, int type, int rank, int assertion, MPI_Win window) {
        const Sync kind = type == MPI_LOCK_EXCLUSIVE ? Sync::lock_exclusive : Sync::lock_shared;
        return end_sync(call, real(type, rank, assertion, window), rank >= 0, kind, window,
                        as_number(rank) + 1);
    }
};

template <Sync What>
struct SyncTarget {
    static int run(Call& call, auto real, int rank, MPI_Win window) {
        return end_sync(call, real(rank, window), rank >= 0, What, window, as_number(rank) + 1);
    }
};

template <Sync What>
struct SyncAll {
    static int run(Call& call, auto real, auto... arguments) {
        return end_sync(call, real(arguments...), true, What, last_argument(arguments...),
                        journal::all_targets);
    }
};

inline std::uint32_t& epoch_group(MPI_Win handle, Sync kind) {
    WindowInfo& window = window_of(handle);
    return kind == Sync::start || kind == Sync::complete ? window.access_group
                                                         : window.exposure_group;
}

template <Sync What>
struct OpenEpoch {
    static int run(Call& call, auto real, MPI_Group group, int assertion, MPI_Win window) {
        const int code = real(group, assertion, window);
        if (code == MPI_SUCCESS) epoch_group(window, What) = group_id(group);
        return end_sync(call, code, true, What, window, epoch_group(window, What));
    }
};

// MPI_Win_test has a flag.
template <Sync What>
struct CloseEpoch {
    static int run(Call& call, auto real, MPI_Win window, auto... flag) {
        const int code = real(window, flag...);
        if (code == MPI_SUCCESS && ((*flag == 0) || ...)) {
            call.stop();
            call.finish_empty_poll();
            return code;
        }
        return end_sync(call, code, true, What, window, epoch_group(window, What));
    }
};

// `variable` is null unless the transfer has a request.
[[gnu::noinline]] inline int end_transfer(Call call, Rma kind, MPI_Win handle, int target,
                                          std::uint64_t sent, std::uint64_t received,
                                          const MPI_Request* variable = nullptr) {
    const std::uint32_t window = target != MPI_PROC_NULL ? window_of(handle).id : 0;
    const bool is_event = call.stop() && window != 0;
    const std::uint64_t id = is_event && variable != nullptr ? new_request_id() : 0;
    if (target != MPI_PROC_NULL) call.count_bytes(sent, received);
    if (is_event)
        call.add(event::RmaTransfer{kind, window, as_number(target) + 1, sent, received, id});
    if (variable != nullptr) {
        track_request(variable, false, [&](Request& request) {
            request.kind = Kind::one_sided;
            request.object = window;
            request.id = id;
        });
    }
    call.finish();
    return MPI_SUCCESS;
}

template <Rma What>
struct Transfer {
    static int run(Call& call, auto real, auto buffer, auto count, MPI_Datatype type, int target,
                   MPI_Aint place, auto target_count, MPI_Datatype target_type, MPI_Win window,
                   auto... request) {
        const int code =
            real(buffer, count, type, target, place, target_count, target_type, window, request...);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        // The side that is read says how much there is; the other may have more room.
        return What == Rma::get
                   ? end_transfer(call, What, window, target, 0, size_of(target_count, target_type),
                                  request...)
                   : end_transfer(call, What, window, target, size_of(count, type), 0, request...);
    }
};

struct Accumulate {
    static int run(Call& call, auto real, const void* buffer, auto count, MPI_Datatype type,
                   int target, MPI_Aint place, auto target_count, MPI_Datatype target_type,
                   MPI_Op op, MPI_Win window, auto... request) {
        const int code = real(buffer, count, type, target, place, target_count, target_type, op,
                              window, request...);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        return end_transfer(call, Rma::accumulate, window, target, size_of(count, type), 0,
                            request...);
    }
};

struct FetchAccumulate {
    static int run(Call& call, auto real, const void* buffer, auto count, MPI_Datatype type,
                   void* result, auto result_count, MPI_Datatype result_type, int target,
                   MPI_Aint place, auto target_count, MPI_Datatype target_type, MPI_Op op,
                   MPI_Win window, auto... request) {
        const int code = real(buffer, count, type, result, result_count, result_type, target, place,
                              target_count, target_type, op, window, request...);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        return end_transfer(call, Rma::fetch_accumulate, window, target,
                            op == MPI_NO_OP ? 0 : size_of(count, type),
                            size_of(target_count, target_type), request...);
    }
};

struct FetchAndOp {
    static int run(Call& call, auto real, const void* buffer, void* result, MPI_Datatype type,
                   int target, MPI_Aint place, MPI_Op op, MPI_Win window) {
        const int code = real(buffer, result, type, target, place, op, window);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        const std::uint64_t bytes = size_of(1, type);
        return end_transfer(call, Rma::fetch_accumulate, window, target,
                            op == MPI_NO_OP ? 0 : bytes, bytes);
    }
};

struct CompareAndSwap {
    static int run(Call& call, auto real, const void* buffer, const void* expected, void* result,
                   MPI_Datatype type, int target, MPI_Aint place, MPI_Win window) {
        const int code = real(buffer, expected, result, type, target, place, window);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        const std::uint64_t bytes = size_of(1, type);
        return end_transfer(call, Rma::compare_and_swap, window, target, 2 * bytes, bytes);
    }
};

}  // namespace trace_run::mpi::TRACE_RUN_BACKEND
