// The quick ways of frequent calls while tracing is paused. They read no clock, and only count
// what is sent, so that the messages and collectives after the pause are paired as they were.
//
// `count` comes before the real call. If it returns false it has done nothing, and the call goes
// the usual way, though not as an event.
#pragma once

#include "interpose/mpi/backend/collectives.hpp"
#include "interpose/mpi/backend/completion.hpp"
#include "interpose/mpi/backend/point_to_point.hpp"

namespace trace_run::mpi::TRACE_RUN_BACKEND {

struct Quick {
    static constexpr bool is_quick = true;
};
struct PassAll : Quick {
    static constexpr bool passes_all = true;
};

template <>
struct InPause<Local> : PassAll {};
template <>
struct InPause<Probe> : PassAll {};
template <>
struct InPause<PollProbe> : PassAll {};
template <std::size_t Flag>
struct InPause<Poll<Flag>> : PassAll {};

// Which message a wildcard has matched is known only from the status.
[[gnu::always_inline]] inline bool skip(MPI_Comm handle, int peer, int tag, bool is_send) {
    const CommInfo* comm = comms.find(key(handle));
    if (comm == nullptr || (peer | tag) < 0) return peer == MPI_PROC_NULL;
    skip_message({comm->id, as_number(peer), as_number(tag), is_send});
    return true;
}

template <bool IsSend>
struct SkipOne : Quick {
    static bool count(auto /*buffer*/, auto /*count*/, MPI_Datatype /*type*/, int peer, int tag,
                      MPI_Comm comm, auto... /*result*/) {
        return skip(comm, peer, tag, IsSend);
    }
};

template <>
struct InPause<Send> : SkipOne<true> {};
template <>
struct InPause<StartSend<false>> : SkipOne<true> {};
template <>
struct InPause<Receive> : SkipOne<false> {};

template <>
struct InPause<StartReceive<false>> : Quick {
    static constexpr bool runs_call = true;

    static bool count(auto /*buffer*/, auto /*count*/, MPI_Datatype /*type*/, int peer, int tag,
                      MPI_Comm comm, MPI_Request* /*request*/) {
        return (peer | tag) >= 0 && comms.find(key(comm)) != nullptr;
    }

    static int run(auto real, void* buffer, auto count, MPI_Datatype type, int peer, int tag,
                   MPI_Comm comm, MPI_Request* request) {
        const Channel channel{comms.find(key(comm))->id, as_number(peer), as_number(tag), false};
        const int code = real(buffer, count, type, peer, tag, comm, request);
        if (code == MPI_SUCCESS && skip_message(channel) != nullptr)
            skipped_receive(key(*request)) = {key(*request), channel};
        return code;
    }
};

template <>
struct InPause<SendReceive> : Quick {
    static bool count(const void* /*out*/, auto /*out_count*/, MPI_Datatype /*out_type*/, int to,
                      int out_tag, void* /*in*/, auto /*in_count*/, MPI_Datatype /*in_type*/,
                      int from, int in_tag, MPI_Comm comm, MPI_Status* /*status*/) {
        if (!skip(comm, from, in_tag, false)) return false;
        skip(comm, to, out_tag, true);
        return true;
    }
};

template <class Shape>
struct InPause<Collective<Shape, Form::blocking>> : Quick {
    static bool count(auto... arguments) {
        CommInfo* comm = comms.find(key(last_argument(arguments...)));
        if (comm != nullptr) ++comm->collectives;
        return comm != nullptr;
    }
};

// A request that the quick ways have made is not tracked, and its end is of no interest.
struct CompleteUntracked : Quick {
    static bool count(MPI_Request* request, auto... /*results*/) {
        return request != nullptr && !requests.may_have(key(*request));
    }
    static bool count(int size, MPI_Request* array, auto... /*results*/) {
        return array != nullptr && std::none_of(array, array + std::max(size, 0), [](auto request) {
                   return requests.may_have(key(request));
               });
    }
};

template <>
struct InPause<WaitOne> : CompleteUntracked {};
template <>
struct InPause<TestOne> : CompleteUntracked {};
template <>
struct InPause<WaitAny> : CompleteUntracked {};
template <>
struct InPause<TestAny> : CompleteUntracked {};
template <>
struct InPause<WaitAll> : CompleteUntracked {};
template <>
struct InPause<TestAll> : CompleteUntracked {};
template <bool Waits>
struct InPause<CompleteSome<Waits>> : CompleteUntracked {};

}  // namespace trace_run::mpi::TRACE_RUN_BACKEND
