// Reads one thread's blocks: its events, its totals and its last state.
#pragma once

#include <optional>

#include "journal/codec.hpp"
#include "output/convert/sequencer.hpp"
#include "output/convert/thread_paths.hpp"

namespace trace_run::output {

class Stream {
public:
    // Without `writes_events`, only totals and states are taken.
    Stream(Context& context, std::uint32_t stream, bool writes_events);

    // Reads up to `count` records. False if none are left in the chunk.
    bool read_events(journal::Decoder& chunk, std::size_t count);
    // Records are missing before the next.
    void mind_gap();

    void read_totals(journal::Bytes block);

    // The last time at which the thread is known to have lived.
    [[nodiscard]] Ticks latest(const journal::ThreadState& state);
    // `process_end` is for a thread that was still running. It may be too early, or 0.
    void end(journal::ThreadState state, Ticks process_end);

private:
    struct KnownSite {
        Callee callee;
        std::uint32_t object = 0;
    };

    struct OpenRegion {
        std::uint32_t site;  // the part's
        Ticks start;
    };

    Thread& thread() { return context_.part.summary.contents.threads[thread_]; }
    Sequencer& out();
    void describe(const journal::event::Site& site);
    const Callee& callee_at(std::uint32_t index);
    void set_path(std::uint32_t site, std::uint32_t node);
    Totals& row_for(std::uint32_t site, std::uint32_t file, bool nested);
    void tally(const journal::SiteTotals& site);
    void tally_open_regions(Ticks end);
    void note_last_call(const journal::ThreadState& state);
    void end_events(const journal::ThreadState& state, Ticks end);

    void read(const journal::event::Time& time) { time_ = time.ticks; }
    void read(const journal::event::Site& site) { describe(site); }
    void read(const journal::event::Call& call);
    void read(const journal::event::Enter& enter);
    void read(const journal::event::Leave& leave);
    void read(const journal::event::Polls& polls);
    void read(const journal::event::Flush& flush);
    void read(const journal::event::ThreadCreated& created);
    void read(const journal::event::Heap& heap);
    void read(const journal::event::Sample& sample);
    void read(const journal::event::CallPath& path);
    void read(const journal::event::RegionEnter& enter);
    void read(const journal::event::RegionLeave& leave);
    void read(const journal::event::CounterValue& counter);
    void read(const journal::event::Switched& switched);
    void read(const journal::event::PathNode& node) { paths_.describe(node); }
    void read(const GpuRecord auto& record) { context_.gpu.work.read(record); }
    void read(const RangeRecord auto& record) {
        out();
        context_.gpu.ranges.read(thread().lane, time_, record);
    }
    void read(const auto& detail);

    // stream_openmp.cpp
    Constructs& constructs();
    void read(const journal::event::OmpEnter& enter);
    void read(const journal::event::OmpTeam& team) { constructs().expect(team); }
    void read(const journal::event::OmpTask& task) { constructs().expect(task); }
    void read(const ConstructRecord auto& record) {
        constructs().write(time_ += record.gap, record);
    }
    void tally_wait(std::uint32_t site, Ticks ticks, Ticks waited, bool is_event);
    // Takes the wait that the thread ended in from its open calls.
    void end_waiting(journal::ThreadState& state, Ticks end);

    Context& context_;
    std::uint32_t stream_;
    std::uint32_t thread_;
    bool writes_events_;
    Ticks time_ = 0;
    Ticks last_sample_ = 0;
    ThreadPaths paths_;
    std::vector<KnownSite> sites_;
    std::vector<OpenRegion> regions_;
    std::vector<journal::Event> details_;
    std::map<std::tuple<std::uint32_t, std::uint32_t, bool>, std::size_t> rows_;  // of its totals
    std::optional<Sequencer> sequencer_;
    std::optional<Constructs> constructs_;
};

}  // namespace trace_run::output
