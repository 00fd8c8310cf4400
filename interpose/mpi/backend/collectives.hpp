// Collectives in their blocking, non-blocking and persistent forms.
#pragma once

#include "interpose/mpi/backend/collective_shapes.hpp"
#include "interpose/mpi/backend/request_life.hpp"

namespace trace_run::mpi::TRACE_RUN_BACKEND {

// The value is the number of arguments that follow the communicator.
enum class Form : std::uint8_t { blocking, immediate, persistent };

inline event::Collective collective_record(const CommInfo& comm, const Traffic& traffic) {
    std::uint8_t order = 0;
    if (traffic.orders && comm.remote_size == 0) {
        const bool always = traffic.op == Op::barrier || traffic.op == Op::create_handle;
        if (always || traffic.sent != 0) order |= journal::order::gives;
        if (always || traffic.received != 0) order |= journal::order::takes;
    }
    return {traffic.op, comm.recorded_id, traffic.root, traffic.sent, traffic.received, 0, order,
            0};
}

// Adds a blocking collective to a stopped call.
inline void add_collective(const Call& call, CommInfo& comm, const Traffic& traffic) {
    event::Collective record = collective_record(comm, traffic);
    record.ordinal = comm.collectives++;
    call.count_bytes(traffic.sent, traffic.received);
    if (record.comm != 0) call.add(record);
}

// The same for one that has made a request. `created` is the communicator that it makes, if any.
[[gnu::noinline]] inline void track_collective(const Call& call, CommInfo& comm, Traffic traffic,
                                               const MPI_Request* variable, bool persistent,
                                               std::uint32_t created = 0) {
    traffic.orders = false;
    track_request(variable, persistent, [&](Request& request) {
        request.kind = Kind::collective;
        request.object = comm.recorded_id;
        request.peer = request.tag = -1;
        request.collective = {collective_record(comm, traffic), &comm, created};
        if (!persistent) start_request(call, request);
    });
}

[[gnu::noinline]] inline int end_collective(Call call, CommInfo& comm, const Traffic& traffic) {
    call.stop();
    add_collective(call, comm, traffic);
    call.finish();
    return MPI_SUCCESS;
}

[[gnu::noinline]] inline int end_collective_start(Call call, CommInfo& comm, const Traffic& traffic,
                                                  const MPI_Request* request, Form form) {
    call.stop();
    track_collective(call, comm, traffic, request, form == Form::persistent);
    call.finish();
    return MPI_SUCCESS;
}

template <class Shape, Form Timing>
struct Collective {
    static int run(Call& call, auto real, auto... arguments) {
        const auto handle = last_argument<static_cast<std::size_t>(Timing)>(arguments...);
        Comm comm(handle);
        if (Timing == Form::blocking) comm.await(call, Awaited::Kind::collective);
        const int code = real(arguments...);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        CommInfo& info = comm.accepted();
        const Traffic traffic = Shape::of(Party(handle, info), arguments...);
        if constexpr (Timing == Form::blocking) {
            return end_collective(call, info, traffic);
        } else {
            return end_collective_start(call, info, traffic, last_argument(arguments...), Timing);
        }
    }
};

}  // namespace trace_run::mpi::TRACE_RUN_BACKEND
