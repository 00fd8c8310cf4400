#include "report/reading/frames.hpp"

#include <algorithm>
#include <limits>

#include "support/error.hpp"

namespace trace_run::report {

void append_frame(Parcel& parcel, Frame frame, std::span<const std::byte> contents) {
    if (contents.size() > std::numeric_limits<std::int32_t>::max())
        throw support::Error("the totals of one process take more than 2 GiB, which is the limit");
    frame.size = static_cast<std::uint32_t>(contents.size());
    const std::size_t end = parcel.size() + frame.room();
    const auto head = std::as_bytes(std::span(&frame, 1));
    parcel.insert(parcel.end(), head.begin(), head.end());
    parcel.insert(parcel.end(), contents.begin(), contents.end());
    parcel.resize(end);
}

FrameMerger::FrameMerger(std::size_t streams, Fetch fetch)
    : fetch_(std::move(fetch)), streams_(streams) {
    for (Index index = 0; index < streams; ++index) {
        Stream& stream = streams_[index];
        fetch_(index, stream.parcel);
        if (!stream.parcel.empty())
            turns_.push_back({stream.frame().time, stream.frame().order, index});
    }
    std::sort(turns_.begin(), turns_.end());
}

const Frame* FrameMerger::next() {
    if (std::exchange(has_begun_, true) && !turns_.empty()) {
        Turn& turn = turns_.front();
        Stream& stream = streams_[turn.whose];
        stream.at += stream.frame().room();
        if (stream.at == stream.parcel.size()) {
            stream.at = 0;
            fetch_(turn.whose, stream.parcel);
        }
        if (stream.parcel.empty()) {
            turn = turns_.back();
            turns_.pop_back();
        } else {
            turn.time = stream.frame().time;
            turn.order = stream.frame().order;
        }
        sink(turns_);
    }
    return turns_.empty() ? nullptr : &streams_[turns_.front().whose].frame();
}

}  // namespace trace_run::report
