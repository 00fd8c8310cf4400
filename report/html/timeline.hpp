// Gathers the timeline of a page while the trace is read.
#pragma once

#include <set>

#include "report/html/counter_store.hpp"
#include "report/scene/scene_reader.hpp"

namespace trace_run::report::html {

class Timeline final : SceneListener {
public:
    // `range` is where the selected events are expected.
    Timeline(Trace& trace, Range range, const Budget& budget);

    SceneReader& reader() { return scene_; }

    // The rest is for when the reader has finished.
    void hide(Index location) { hidden_.insert(location); }
    [[nodiscard]] Range range_of_events() const;
    [[nodiscard]] LaneOrder lanes(const Budget& budget) const;
    void write(Contents& contents, const LaneOrder& lanes);

private:
    struct KeptArrow : Arrow {
        Time length = 0;  // how long it was awaited, or for a launch, under way
    };

    void open(Index location, const Slice& slice) override { slices_.open(location, slice); }
    void close(Index location, const Slice& slice, std::span<const Event> details) override {
        slices_.close(location, slice, details);
    }
    void arrow(const Arrow& arrow) override;
    void level(Index counter, Time time, double value) override {
        counters_.level(counter, time, value);
    }
    void flow(Index counter, Time begin, Time end, std::uint64_t bytes) override {
        counters_.flow(counter, begin, end, bytes);
    }
    void counter_ends(Index counter, Time time) override { counters_.level(counter, time, 0); }

    [[nodiscard]] bool is_drawn(Index location) const;
    void write_lanes(Contents& contents, const LaneOrder& lanes) const;
    void write_arrows(Contents& contents, const LaneOrder& lanes);

    const Definitions& defs_;
    Range range_;
    SceneReader scene_;
    SliceStore slices_;
    CounterStore counters_;
    Longest<KeptArrow> arrows_;
    std::set<Index> hidden_;
    std::size_t most_arrows_;
    std::uint64_t all_arrows_ = 0;
};

}  // namespace trace_run::report::html
