// What travels from those who read event files to the one who makes the report: streams of frames,
// in parcels. Each stream is sorted by a key that depends on the trace alone. So merging them gives
// one and the same sequence, however the reading is shared.
#pragma once

#include <functional>

#include "report/reading/turns.hpp"
#include "support/packing.hpp"

namespace trace_run::report {

using Parcel = support::Bytes;
inline constexpr std::size_t parcel_bytes = std::size_t{112} << 10;  // a frame more, at most

// Its contents follow it.
struct Frame {
    // From `scanned` on, there is one for each scan.
    enum Topic : std::uint32_t {
        events,    // a lane's next Events
        lane_end,  // its Census, if there are scanners
        paths,     // the scanners' next CallPaths
        failure,   // a message, after which the stream ends
        scanned,   // a scanner's outbox
    };

    Time time = 0;
    Index order = 0;     // among those of equal time
    Index owner = none;  // the location; for paths and scans, the first one of the shard
    std::uint32_t topic = events;
    std::uint32_t size = 0;

    template <class Item = std::byte>
    [[nodiscard]] std::span<const Item> contents() const {
        return {reinterpret_cast<const Item*>(this + 1), size / sizeof(Item)};
    }
    [[nodiscard]] std::size_t room() const { return sizeof(Frame) + (size + 7) / 8 * 8; }
};

inline const Frame& frame_at(const Parcel& parcel, std::size_t offset) {
    return *reinterpret_cast<const Frame*>(parcel.data() + offset);
}

void append_frame(Parcel& parcel, Frame frame, std::span<const std::byte> contents);

class FrameMerger {
public:
    // Replaces the parcel by the stream's next, which is empty at the end.
    using Fetch = std::function<void(std::size_t stream, Parcel& parcel)>;

    FrameMerger(std::size_t streams, Fetch fetch);

    // Valid until the next call; null at the end.
    const Frame* next();

private:
    struct Stream {
        Parcel parcel;
        std::size_t at = 0;

        [[nodiscard]] const Frame& frame() const { return frame_at(parcel, at); }
    };

    Fetch fetch_;
    std::vector<Stream> streams_;
    std::vector<Turn> turns_;
    bool has_begun_ = false;
};

}  // namespace trace_run::report
