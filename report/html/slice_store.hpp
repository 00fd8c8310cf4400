// The slices of a page, in bounded memory. The longest are kept as they are. The others are summed
// up, by style, in equal bins of their lane.
#pragma once

#include <array>
#include <unordered_map>

#include "report/html/contents.hpp"
#include "report/html/grid.hpp"
#include "report/html/longest.hpp"
#include "report/reading/trace.hpp"
#include "report/scene/labels.hpp"

namespace trace_run::report::html {

// The lanes of a page, from top to bottom.
struct LaneOrder {
    std::vector<Index> locations;
    std::vector<Index> numbers;  // by location; none for one that is left out
};

class SliceStore {
public:
    SliceStore(const Trace& trace, const Labels& labels, Range range, const Budget& budget);

    void open(Index location, const Slice& slice) {
        tracks_[location].depth += labels_[slice.label].is_program ? 0 : 1;
    }
    void close(Index location, const Slice& slice, std::span<const Event> details);

    // Adds to the entries of json["lanes"]. What is over the budget of `contents` is gone after it.
    void write(Contents& contents, const LaneOrder& lanes);

private:
    struct Kept : Slice {
        Time length = 0;  // within the selected times
        Index location = none;
        Index remark = none;
    };
    struct Bin {
        std::array<float, style_count> times{};
        float longest = -1;
        Index label = none;  // of the longest that begins here
        std::uint64_t slices = 0;

        void add(const Bin& other);
    };
    struct Track {
        Index depth = 0;
        Time covered = 0;  // by its outermost slices
        std::vector<Bin> bins;
    };
    class Writer;

    void sum_up(Index location, const Slice& slice, Time length);
    Index remark_on(Index location, const Slice& slice, std::span<const Event> details);

    const Definitions& defs_;
    const Selection& window_;
    const Labels& labels_;
    std::size_t most_;
    Grid grid_;
    Longest<Kept> kept_;
    std::vector<Track> tracks_;
    std::uint64_t total_ = 0;
    std::unordered_map<std::string, Index> remark_numbers_;
    std::vector<const std::string*> remarks_;
};

}  // namespace trace_run::report::html
