// One record of a trace, with its time in nanoseconds and its references resolved.
#pragma once

#include "report/reading/definitions.hpp"

namespace trace_run::report {

// Each kind, and the fields that it sets. A peer or a root is a location: for MPI, the main thread
// of that process. It is none where the trace does not say.
enum class Kind : std::uint8_t {
    enter,   // ref: region; peer: the call's source line; tag: context, or none
    leave,   // ref: region
    sample,  // ref: context; tag: unwind distance; amount: the nanoseconds that it stands for

    // ref: communicator; peer; tag; amount: bytes; id: request; detail: 1 if there is a request
    send,
    receive,
    // id: request. If its completion follows soon on this location, the fields of that as well.
    receive_posted,
    send_complete,      // id: request
    request_cancelled,  // id: request
    request_tested,     // id: request
    collective_begin,
    // detail: OTF2_CollectiveOp; ref: communicator; peer: root; amount: sent; extra: received
    collective_end,
    collective_started,   // id: request
    collective_complete,  // as collective_end, and id: request

    // ref: window; peer; amount: bytes sent; extra: bytes received; id: matching id
    rma_put,
    rma_get,
    rma_atomic,
    rma_complete,  // ref: window; id: matching id

    io_open,    // ref: handle
    io_close,   // ref: handle
    io_seek,    // ref: handle; amount: the new offset
    io_begin,   // ref: handle; detail: OTF2_IoOperationMode; amount: bytes asked; id: matching id
    io_end,     // ref: handle; amount: bytes done, 0 if it failed or was cancelled; id: matching id
    io_delete,  // ref: file

    lock_acquired,  // id: lock; extra: acquisition order; detail: OTF2_Paradigm
    lock_released,
    thread_created,  // ref: contingent; id: sequence count
    thread_begin,
    thread_joined,
    thread_end,
    team_begin,  // ref: team
    team_end,

    metric,     // ref: metric; amount: value; detail: ValueType; tag: its place in one record
    parameter,  // ref: parameter; amount: value; detail: ValueType
    recording_on,
    recording_off,
    buffer_flush,   // amount: its nanoseconds
    program_begin,  // ref: string, the program's name
    program_end,    // amount: exit status, signed; detail: 1 if it is known
    other,          // detail: index in other_record_names
    attribute,      // of the event before; ref: attribute; amount: value; detail: ValueType
};

// A value of the last four types is an index in the definitions, or none.
enum class ValueType : std::uint8_t { natural, integer, real, string, source, location, region };

inline constexpr std::string_view other_record_names[] = {"unknown",
                                                          "comm_create",
                                                          "comm_destroy",
                                                          "rma_win_create",
                                                          "rma_win_destroy",
                                                          "rma_collective_begin",
                                                          "rma_collective_end",
                                                          "rma_group_sync",
                                                          "rma_request_lock",
                                                          "rma_acquire_lock",
                                                          "rma_try_lock",
                                                          "rma_release_lock",
                                                          "rma_sync",
                                                          "rma_wait_change",
                                                          "rma_test",
                                                          "rma_complete_remote",
                                                          "thread_fork",
                                                          "thread_join",
                                                          "task_create",
                                                          "task_switch",
                                                          "task_complete",
                                                          "io_change_flags",
                                                          "io_test",
                                                          "io_issued",
                                                          "io_acquire_lock",
                                                          "io_release_lock",
                                                          "io_try_lock"};

// The `detail` of io_begin, as in OTF2_IoOperationMode.
inline constexpr std::uint8_t io_read = 0;
inline constexpr std::uint8_t io_write = 1;

struct Event {
    Time time = 0;
    Kind kind = Kind::other;
    std::uint8_t detail = 0;
    std::uint16_t attributes = 0;  // how many follow it
    Index ref = none;
    Index peer = none;
    std::uint32_t tag = none;
    std::uint64_t amount = 0;
    std::uint64_t extra = 0;
    std::uint64_t id = 0;
};

// The thread opens a team.
inline bool is_fork(const Event& event) {
    return event.kind == Kind::other && other_record_names[event.detail] == "thread_fork";
}

}  // namespace trace_run::report
