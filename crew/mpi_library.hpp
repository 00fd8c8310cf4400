// The few calls of MPI that a crew needs, from a library that is loaded when it is needed. The
// binary interfaces of Open MPI and of MPICH are both known, so no mpi.h takes part in the build.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace trace_run::crew {

// All messages are bytes in MPI_COMM_WORLD. A failure ends the job, as is MPI's default.
class MpiLibrary {
public:
    // Room for a pointer, or for MPICH's int.
    using Handle = std::uintptr_t;

    // Loads the first of the files that there is. Throws Error if there is none.
    explicit MpiLibrary(std::span<const std::string> files);

    // Only the thread that starts MPI may use it.
    void start();
    void finish() const;

    [[nodiscard]] std::size_t rank() const { return rank_; }
    [[nodiscard]] std::size_t size() const { return size_; }

    // A send is done only once its receive has begun.
    [[nodiscard]] Handle begin_send(std::span<const std::byte> bytes, std::size_t to) const;
    [[nodiscard]] Handle begin_receive(std::span<std::byte> room, std::size_t from) const;
    bool has_sent(Handle& request) const;
    // The number of bytes, once they are there.
    std::optional<std::size_t> has_received(Handle& request) const;
    void cancel_receive(Handle& request) const;

private:
    struct Status {
        std::uint64_t opaque[8];
    };

    void find_functions(void* library, const std::string& file);

    int (*init_thread_)(int*, char***, int, int*) = nullptr;
    int (*finalize_)() = nullptr;
    int (*comm_rank_)(Handle, int*) = nullptr;
    int (*comm_size_)(Handle, int*) = nullptr;
    int (*issend_)(const void*, int, Handle, int, int, Handle, Handle*) = nullptr;
    int (*irecv_)(void*, int, Handle, int, int, Handle, Handle*) = nullptr;
    int (*test_)(Handle*, int*, Status*) = nullptr;
    int (*wait_)(Handle*, Status*) = nullptr;
    int (*cancel_)(Handle*) = nullptr;
    int (*get_count_)(const Status*, Handle, int*) = nullptr;
    Handle world_ = 0;
    Handle byte_ = 0;
    std::size_t rank_ = 0;
    std::size_t size_ = 1;
};

}  // namespace trace_run::crew
