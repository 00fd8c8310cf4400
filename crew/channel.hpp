// Messages of any length, in order, between this process and one other. Only a few pieces are under
// way at a time, so a fast sender waits and takes no more of the receiver's memory.
#pragma once

#include <deque>
#include <memory>

#include "crew/mpi_library.hpp"
#include "support/packing.hpp"

namespace trace_run::crew {

// Its waits sleep, unlike MPI's own, and leave the processor to those who have work.
class Channel {
public:
    Channel(const MpiLibrary& mpi, std::size_t other);
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel() = default;

    // The last pieces may go on only while this process uses any channel; see flush().
    void send(std::span<const std::byte> message);
    // Waits until the other process has all that was sent.
    void flush();

    // Whether the next message has begun to arrive.
    bool has_message();
    void receive(support::Bytes& message);

    // Before MPI is finished.
    void close();

private:
    // A message ends with the first piece that is not full.
    static constexpr std::size_t piece_bytes = std::size_t{64} << 10;

    struct Outgoing {
        support::Bytes bytes;
        MpiLibrary::Handle request = 0;
    };
    struct Incoming {
        std::unique_ptr<std::array<std::byte, piece_bytes>> room;
        MpiLibrary::Handle request = 0;
        std::optional<std::size_t> size;  // once it has arrived
    };

    void leave_under_way(std::size_t pieces);

    const MpiLibrary& mpi_;
    std::size_t other_;
    std::deque<Outgoing> outgoing_;
    std::vector<Incoming> incoming_;  // a ring
    std::size_t next_ = 0;
};

}  // namespace trace_run::crew
