// What is written when a request starts, and when it ends.
#pragma once

#include "interpose/mpi/backend/describe.hpp"
#include "interpose/mpi/backend/wrapper.hpp"
#include "interpose/mpi/requests.hpp"

namespace trace_run::mpi::TRACE_RUN_BACKEND {

using Kind = Request::Kind;

// Writes the start of a message or collective into a stopped call.
[[gnu::always_inline]] inline void start_request(const Call& call, Request& request) {
    request.active = true;
    request.cancelling = false;
    request.id = call.is_event() && request.object != 0 ? new_request_id() : 0;
    if (request.kind == Kind::send) {
        add_message(call, event::SendStart{request.object, as_number(request.peer),
                                           as_number(request.tag), request.bytes, request.id});
    } else if (request.kind == Kind::receive || request.kind == Kind::known_receive) {
        if (request.id != 0) call.add(event::ReceiveStart{request.id});
    } else if (request.kind == Kind::collective) {
        event::Collective& record = request.collective.record;
        CommInfo& comm = *request.collective.comm;
        call.count_bytes(record.sent, record.received);
        // A persistent request may outlive its communicator.
        if (comm.id == request.object) record.ordinal = comm.collectives++;
        if (request.id != 0)
            call.add(event::CollectiveStart{record.comm, record.ordinal, request.id});
    }
}

// Remembers the request that a stopped call has made. `fill` says what it is.
template <class Fill>
[[gnu::always_inline]] inline void track_request(const MPI_Request* variable, bool persistent,
                                                 Fill fill) {
    Request* request = requests.make(key(*variable));
    if (request == nullptr) return;
    request->variable = variable;
    request->persistent = persistent;
    request->active = !persistent;
    request->cancelling = false;
    request->id = 0;
    fill(*request);
    requests.add(*request);
}

[[gnu::always_inline]] inline void end_receive(const Call& call, const Request& request,
                                               std::uint64_t id, int peer, int tag,
                                               std::uint64_t bytes) {
    if (peer < 0) return;
    if (id != 0) [[likely]] {
        add_message(call,
                    event::ReceiveDone{request.object, as_number(peer), as_number(tag), bytes, id});
    } else {
        add_message(call, event::Receive{request.object, as_number(peer), as_number(tag), bytes});
    }
}

// MPICH 4.0 gives MPI_Isendrecv the status of an earlier request, or none. The posted receive is
// then all that is known.
inline bool is_status_of_exchange([[maybe_unused]] const MPI_Status& status,
                                  [[maybe_unused]] const Request& posted) {
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40100000
    return false;
#else
    return status.MPI_SOURCE >= 0 && (posted.peer < 0 || posted.peer == status.MPI_SOURCE) &&
           (posted.tag < 0 || posted.tag == status.MPI_TAG) && bytes_in(status) != 0 &&
           bytes_in(status) <= posted.bytes;
#endif
}

[[gnu::noinline]] inline void end_rare_request(Call& call, const Request& request,
                                               const MPI_Status& status, bool succeeded) {
    const std::uint64_t id = request.id;
    switch (request.kind) {
        case Kind::known_receive:
            end_receive(call, request, id, request.peer, request.tag, request.bytes);
            break;
        case Kind::send_receive:
            if (id != 0 && request.exchange.sends) call.add(event::SendDone{id});
            if (request.peer != MPI_PROC_NULL) {
                const bool has_status = is_status_of_exchange(status, request);
                end_receive(call, request, id != 0 ? id + 1 : 0,
                            has_status ? status.MPI_SOURCE : request.peer,
                            has_status ? status.MPI_TAG : std::max(request.tag, 0),
                            has_status ? bytes_in(status) : request.bytes);
            }
            break;
        case Kind::collective:
            if (id != 0) {
                event::Collective record = request.collective.record;
                record.request = id;
                if (request.collective.created != 0) {
                    call.add(event::CommCreated{request.collective.created});
                }
                call.add(record);
            }
            break;
        case Kind::one_sided:
            if (id != 0) call.add(event::RmaDone{request.object, id});
            break;
        case Kind::file: {
            const Request::FileAccess& access = request.access;
            const bool reads = access.mode == journal::IoMode::read;
            const std::uint64_t done = !succeeded ? 0
                                       : reads    ? std::min(bytes_in(status), request.bytes)
                                                  : request.bytes;
            call.count_bytes_for(*access.function, access.caller, access.file, reads ? 0 : done,
                                 reads ? done : 0);
            if (id != 0) call.add(event::IoDone{request.object, succeeded ? done + 1 : 0, id});
            break;
        }
        default: break;
    }
}

// Writes the end of a request into a stopped call. `code` is how the request itself ended.
[[gnu::always_inline]] inline void end_request(Call& call, Request& request,
                                               const MPI_Status& status, int code) {
    if (!request.active) return;
    request.active = false;
    if (!call.is_event() && request.id != 0) [[unlikely]]
        preload::on_a_copy(call, [](Call& copy) { copy.insist(); });
    const bool is_message = request.kind == Kind::send || request.kind == Kind::receive;
    if (!is_message) [[unlikely]] {
        return preload::on_a_copy(call, [&](Call& copy) {
            end_rare_request(copy, request, status, code == MPI_SUCCESS);
        });
    }
    if (!has_received(code) || (request.cancelling && was_cancelled(status))) [[unlikely]] {
        if (request.id != 0) call.add(event::Cancelled{request.id});
    } else if (request.kind == Kind::receive) {
        end_receive(call, request, request.id, status.MPI_SOURCE, status.MPI_TAG, bytes_in(status));
    } else if (request.id != 0) {
        call.add(event::SendDone{request.id});
    }
}

}  // namespace trace_run::mpi::TRACE_RUN_BACKEND
