#include "crew/channel.hpp"

#include <algorithm>
#include <thread>

namespace trace_run::crew {
namespace {

// The leader has a channel to everybody, and this many pieces in all if it can.
constexpr std::size_t pieces_of_leader = 1024;

void wait_until(auto is_done) {
    using namespace std::chrono_literals;
    // MPI may need several calls to take one step of its protocol.
    constexpr int tries_between_pauses = 8;
    for (auto pause = 20us;; pause = std::min(pause + pause / 4, 2000us)) {
        for (int attempt = 0; attempt < tries_between_pauses; ++attempt) {
            if (is_done()) return;
        }
        std::this_thread::sleep_for(pause);
    }
}

}  // namespace

Channel::Channel(const MpiLibrary& mpi, std::size_t other)
    : mpi_(mpi),
      other_(other),
      incoming_(std::clamp<std::size_t>(pieces_of_leader / mpi.size(), 2, 32)) {
    for (Incoming& piece : incoming_) {
        piece.room = std::make_unique_for_overwrite<std::array<std::byte, piece_bytes>>();
        piece.request = mpi_.begin_receive(*piece.room, other_);
    }
}

void Channel::leave_under_way(std::size_t pieces) {
    wait_until([&] {
        while (!outgoing_.empty() && mpi_.has_sent(outgoing_.front().request))
            outgoing_.pop_front();
        return outgoing_.size() <= pieces;
    });
}

void Channel::send(std::span<const std::byte> message) {
    for (bool is_last = false; !is_last;) {
        const std::span<const std::byte> part =
            message.first(std::min(message.size(), piece_bytes));
        message = message.subspan(part.size());
        is_last = part.size() < piece_bytes;
        Outgoing& piece = outgoing_.emplace_back(Outgoing{{part.begin(), part.end()}});
        piece.request = mpi_.begin_send(piece.bytes, other_);
        leave_under_way(incoming_.size());
    }
}

void Channel::flush() { leave_under_way(0); }

bool Channel::has_message() {
    Incoming& piece = incoming_[next_];
    if (!piece.size) piece.size = mpi_.has_received(piece.request);
    return piece.size.has_value();
}

void Channel::receive(support::Bytes& message) {
    message.clear();
    for (std::size_t size = piece_bytes; size == piece_bytes;) {
        wait_until([this] { return has_message(); });
        Incoming& piece = incoming_[next_];
        next_ = (next_ + 1) % incoming_.size();
        size = std::exchange(piece.size, {}).value_or(0);
        message.insert(message.end(), piece.room->data(), piece.room->data() + size);
        piece.request = mpi_.begin_receive(*piece.room, other_);
    }
}

void Channel::close() {
    flush();
    for (Incoming& piece : incoming_) {
        if (!piece.size) mpi_.cancel_receive(piece.request);
    }
}

}  // namespace trace_run::crew
