// What the tracer knows of the program's communicators, windows and files, whatever their ABI.
#pragma once

#include <atomic>
#include <cstdint>

#include "interpose/mpi/skipped.hpp"
#include "journal/events.hpp"
#include "preload/call.hpp"
#include "preload/handle_map.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::mpi {

struct Neighbours {
    bool known;
    int sources;
    int destinations;
    std::uint64_t absent;  // a bit for each neighbour of a grid that is MPI_PROC_NULL
};

struct CommInfo {
    std::uint32_t id;
    std::uint32_t recorded_id;  // `id`, or 0 if it reaches another job and so gets no records
    int rank;
    int size;
    int remote_size;  // 0 unless it is an intercommunicator
    std::uint32_t group;
    std::uint32_t remote_group;
    std::uint64_t collectives;
    Neighbours neighbours;
};

struct WindowInfo {
    std::uint32_t id;  // 0 if it gets no records
    std::uint32_t comm;
    bool allocated;
    std::uint32_t access_group;
    std::uint32_t exposure_group;
    std::uint64_t collectives;
};

struct FileInfo {
    std::uint32_t handle;
    std::uint32_t file;
    std::uint32_t comm;
    std::uint64_t split_request;  // of the split collective in progress
    std::uint64_t split_bytes;
};

inline constinit preload::HandleMap<CommInfo> comms;
inline constinit preload::HandleMap<WindowInfo> windows;
inline constinit preload::HandleMap<FileInfo> files;

// Adds a Send, Receive, SendStart or ReceiveDone to a stopped call.
template <class Message>
[[gnu::always_inline]] inline void add_message(const preload::Call& call, const Message& message) {
    constexpr bool is_send = std::is_same_v<Message, journal::event::Send> ||
                             std::is_same_v<Message, journal::event::SendStart>;
    call.count_bytes(is_send ? message.bytes : 0, is_send ? 0 : message.bytes);
    if (message.comm == 0) [[unlikely]]
        return;
    const auto channel = [&] { return Channel{message.comm, message.peer, message.tag, is_send}; };
    if (!call.is_event()) [[unlikely]]
        return skip_unless_over(channel(), (call.site().object & journal::object::inner) != 0);
    if (has_skipped) [[unlikely]] {
        std::uint64_t request = 0;
        if constexpr (requires { message.request; }) request = message.request;
        add_skipped(call.thread(), channel(), request);
    }
    call.add(message);
}

// Before MPI starts: says which rank the launcher takes this process for, and starts the writer.
void expect_mpi();
void define_rank(int rank, int size);

}  // namespace trace_run::mpi

#pragma GCC visibility pop
