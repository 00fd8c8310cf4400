// Sends, receives and probes.
#pragma once

#include "interpose/mpi/backend/request_life.hpp"

namespace trace_run::mpi::TRACE_RUN_BACKEND {

inline void add_send(const Call& call, std::uint32_t comm, int peer, int tag, std::uint64_t bytes) {
    if (peer != MPI_PROC_NULL) {
        add_message(call, event::Send{comm, as_number(peer), as_number(tag), bytes});
    }
}

inline void add_receive(const Call& call, std::uint32_t comm, const MPI_Status& status) {
    if (status.MPI_SOURCE >= 0) {
        add_message(call, event::Receive{comm, as_number(status.MPI_SOURCE),
                                         as_number(status.MPI_TAG), bytes_in(status)});
    }
}

inline void describe_message(Request& request, Kind kind, std::uint32_t comm, int peer, int tag,
                             std::uint64_t bytes) {
    request.kind = peer != MPI_PROC_NULL ? kind : Kind::nothing;
    request.object = comm;
    request.peer = peer;
    request.tag = tag;
    request.bytes = bytes;
}

// Ends a call that has made a request for one message.
inline int end_with_request(Call& call, const MPI_Request* variable, bool persistent, Kind kind,
                            std::uint32_t comm, int peer, int tag, std::uint64_t bytes) {
    call.stop();
    track_request(variable, persistent, [&](Request& request) {
        describe_message(request, kind, comm, peer, tag, bytes);
        if (!persistent) start_request(call, request);
    });
    call.finish();
    return MPI_SUCCESS;
}

struct Send {
    static int run(Call& call, auto real, const void* buffer, auto count, MPI_Datatype type,
                   int peer, int tag, MPI_Comm handle) {
        Comm comm(handle);
        comm.await(call, Awaited::Kind::send, peer, tag);
        const int code = real(buffer, count, type, peer, tag, handle);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        const std::uint32_t id = comm.accepted().recorded_id;
        const std::uint64_t bytes = size_of(count, type);
        call.stop();
        add_send(call, id, peer, tag, bytes);
        call.finish();
        return code;
    }
};

struct Receive {
    static int run(Call& call, auto real, void* buffer, auto count, MPI_Datatype type, int peer,
                   int tag, MPI_Comm handle, MPI_Status* theirs) {
        Comm comm(handle);
        comm.await(call, Awaited::Kind::receive, peer, tag);
        const Status status(theirs);
        const int code = real(buffer, count, type, peer, tag, handle, status.get());
        if (!has_received(code)) return end_plainly(call, code);
        const std::uint32_t id = comm.accepted().recorded_id;
        call.stop();
        add_receive(call, id, *status);
        call.finish();
        return code;
    }
};

template <bool Persistent>
struct StartSend {
    static int run(Call& call, auto real, const void* buffer, auto count, MPI_Datatype type,
                   int peer, int tag, MPI_Comm comm, MPI_Request* request) {
        const int code = real(buffer, count, type, peer, tag, comm, request);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        return end_with_request(call, request, Persistent, Kind::send,
                                Comm(comm).accepted().recorded_id, peer, tag, size_of(count, type));
    }
};

template <bool Persistent>
struct StartReceive {
    static int run(Call& call, auto real, void* buffer, auto count, MPI_Datatype type, int peer,
                   int tag, MPI_Comm comm, MPI_Request* request) {
        const int code = real(buffer, count, type, peer, tag, comm, request);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        return end_with_request(call, request, Persistent, Kind::receive,
                                Comm(comm).accepted().recorded_id, peer, tag, 0);
    }
};

// All partitions together are one message.
template <Kind Direction>
struct Partitioned {
    static int run(Call& call, auto real, auto buffer, int partitions, MPI_Count count,
                   MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Info info,
                   MPI_Request* request) {
        const int code = real(buffer, partitions, count, type, peer, tag, comm, info, request);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        return end_with_request(call, request, true, Direction, Comm(comm).accepted().recorded_id,
                                peer, tag, size_of(partitions * count, type));
    }
};

struct SendReceive {
    static int run(Call& call, auto real, const void* out, auto out_count, MPI_Datatype out_type,
                   int to, int out_tag, void* in, auto in_count, MPI_Datatype in_type, int from,
                   int in_tag, MPI_Comm handle, MPI_Status* theirs) {
        Comm comm(handle);
        comm.await(call, Awaited::Kind::receive, from, in_tag);
        comm.await(call, Awaited::Kind::send, to, out_tag);
        const Status status(theirs);
        const int code = real(out, out_count, out_type, to, out_tag, in, in_count, in_type, from,
                              in_tag, handle, status.get());
        if (!has_received(code)) return end_plainly(call, code);
        const std::uint32_t id = comm.accepted().recorded_id;
        const std::uint64_t bytes = to != MPI_PROC_NULL ? size_of(out_count, out_type) : 0;
        call.stop();
        add_send(call, id, to, out_tag, bytes);
        if (from != MPI_PROC_NULL) add_receive(call, id, *status);
        call.finish();
        return code;
    }
};

struct StartSendReceive {
    static int run(Call& call, auto real, const void* out, auto out_count, MPI_Datatype out_type,
                   int to, int out_tag, void* in, auto in_count, MPI_Datatype in_type, int from,
                   int in_tag, MPI_Comm comm, MPI_Request* variable) {
        const int code = real(out, out_count, out_type, to, out_tag, in, in_count, in_type, from,
                              in_tag, comm, variable);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        const std::uint32_t id = Comm(comm).accepted().recorded_id;
        const std::uint64_t sent = size_of(out_count, out_type);
        const std::uint64_t posted = size_of(in_count, in_type);
        call.stop();
        track_request(variable, false, [&](Request& request) {
            describe_message(request, Kind::receive, id, from, in_tag, posted);
            request.kind = Kind::send_receive;
            request.exchange.sends = to != MPI_PROC_NULL;
            request.id = call.is_event() && id != 0 ? new_request_id(2) : 0;
            if (request.exchange.sends) {
                add_message(call, event::SendStart{id, as_number(to), as_number(out_tag), sent,
                                                   request.id});
            }
            if (from != MPI_PROC_NULL && request.id != 0) {
                call.add(event::ReceiveStart{request.id + 1});
            }
        });
        call.finish();
        return code;
    }
};

// The _replace forms.
template <class Handler>
struct InOneBuffer {
    static int run(Call& call, auto real, void* buffer, auto count, MPI_Datatype type, int to,
                   int out_tag, int from, int in_tag, MPI_Comm comm, auto outcome) {
        const auto replace = [&](auto... arguments) {
            return real(buffer, count, type, to, out_tag, from, in_tag, comm,
                        last_argument(arguments...));
        };
        return Handler::run(call, replace, buffer, count, type, to, out_tag, buffer, count, type,
                            from, in_tag, comm, outcome);
    }
};

struct Probe {
    static int run(Call& call, auto real, int peer, int tag, MPI_Comm comm, MPI_Status* status) {
        Comm(comm).await(call, Awaited::Kind::receive, peer, tag);
        return end_plainly(call, real(peer, tag, comm, status));
    }
};

inline void finish_empty_probe(const Call& call, int peer, int tag, MPI_Comm comm) {
    call.await_now_and_then(
        [&](const Call& poll) { Comm(comm).await(poll, Awaited::Kind::receive, peer, tag); });
    call.finish_empty_poll();
}

struct PollProbe : Polls {
    static int run(Call& call, auto real, int peer, int tag, MPI_Comm comm, int* found,
                   MPI_Status* status) {
        const int code = real(peer, tag, comm, found, status);
        if (code == MPI_SUCCESS && *found == 0 && call.ends_untimed()) return code;
        call.stop();
        code == MPI_SUCCESS&&* found == 0 ? finish_empty_probe(call, peer, tag, comm)
                                          : call.finish();
        return code;
    }
};

// The probe fixes the message's place in the order of receives, so the receive is posted there.
struct MatchedProbe {
    static int run(Call& call, auto real, int peer, int tag, MPI_Comm handle, auto... results) {
        constexpr bool polls = sizeof...(results) == 3;
        Comm comm(handle);
        if (!polls) comm.await(call, Awaited::Kind::receive, peer, tag);
        const int code = real(peer, tag, handle, results...);
        if (code != MPI_SUCCESS || peer == MPI_PROC_NULL) return end_plainly(call, code);
        const std::uint32_t id = comm.accepted().recorded_id;
        call.stop();
        if constexpr (polls) {
            if (*argument<0>(results...) == 0) {
                finish_empty_probe(call, peer, tag, handle);
                return code;
            }
        }
        const MPI_Message* message = last_argument<1>(results...);
        if (Request* request = probed_messages.make(key(*message))) {
            describe_message(*request, Kind::receive, id, peer, tag, 0);
            request->variable = message;
            start_request(call, *request);
            probed_messages.add(*request);
        }
        call.finish();
        return code;
    }
};

inline Request* take_probed(const MPI_Message* message) {
    return message != nullptr ? probed_messages.take(key(*message), message) : nullptr;
}

struct MatchedReceive {
    static int run(Call& call, auto real, void* buffer, auto count, MPI_Datatype type,
                   MPI_Message* message, MPI_Status* theirs) {
        Request* probed = take_probed(message);
        const Status status(theirs);
        const int code = real(buffer, count, type, message, status.get());
        call.stop();
        if (probed != nullptr && has_received(code)) {
            end_request(call, *probed, *status, code);
            probed_messages.release(*probed);
        } else if (probed != nullptr) {
            probed_messages.put_back(*probed);
        }
        call.finish();
        return code;
    }
};

struct StartMatchedReceive {
    static int run(Call& call, auto real, void* buffer, auto count, MPI_Datatype type,
                   MPI_Message* message, MPI_Request* variable) {
        Request* probed = take_probed(message);
        const int code = real(buffer, count, type, message, variable);
        call.stop();
        if (code == MPI_SUCCESS) {
            track_request(variable, false, [&](Request& request) {
                request.kind = Kind::nothing;
                if (probed == nullptr) return;
                describe_message(request, Kind::receive, probed->object, probed->peer, probed->tag,
                                 0);
                request.id = probed->id;
                probed_messages.release(*probed);
            });
        } else if (probed != nullptr) {
            probed_messages.put_back(*probed);
        }
        call.finish();
        return code;
    }
};

}  // namespace trace_run::mpi::TRACE_RUN_BACKEND
