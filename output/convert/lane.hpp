// The events of one OTF2 location. Every record goes out through here, and time never runs
// backwards.
#pragma once

#include <deque>
#include <optional>

#include "archive/archive.hpp"
#include "output/convert/contexts.hpp"
#include "output/otf2/vocabulary.hpp"
#include "output/summary.hpp"

namespace trace_run::output {

using archive::Archive;
using archive::check;

// A site of the part, with what the events need to know of its function.
struct Callee {
    std::uint32_t site = none;
    std::uint32_t function = none;
    journal::Api api{};
    std::uint32_t path = none;
};

struct Sample {
    Ticks time;
    std::uint32_t path;
    std::uint32_t timer;
    std::uint64_t cpu_ns;
    bool is_one_period;
};

class Lane {
public:
    // With `contexts`, it writes calling-context records in place of Enter and Leave.
    Lane(Archive& archive, std::uint32_t index, LaneSummary::Kind kind, std::uint32_t thread,
         std::optional<Contexts> contexts);

    // Any of OTF2's event writers, with the attributes that were added since the last record.
    template <auto Write, class... Fields>
    void write(Ticks time, Fields... fields) {
        catch_up(time);
        check(Write(writer_, attributes_.get(), advance_to(time), fields...));
    }
    void add(Attribute attribute, std::uint64_t value);
    void add_string(Attribute attribute, OTF2_StringRef text);

    void enter(Ticks time, const Callee& callee);
    void leave(Ticks time);
    [[nodiscard]] std::size_t depth() const { return stack_.size(); }

    // Scalasca makes a region of a pause, so one is interrupted where a region ends within it.
    void switch_recording(Ticks time, bool is_on);
    [[nodiscard]] bool is_switched_off() const { return off_at_depth_ != none; }

    // The journal tells of a flush before the call that came before it, so it waits for its time.
    void expect_flush(Ticks start, Ticks stop);

    // A sample within a call comes before that call in the journal, so it waits for its time too.
    void expect_sample(const Sample& sample);
    // No record will come that lies before the samples that wait.
    void write_samples() { write_due(samples_.empty() ? 0 : samples_.back().time); }
    void end_thread();

    void close();

    [[nodiscard]] std::uint32_t index() const { return index_; }
    [[nodiscard]] const LaneSummary& summary() const { return summary_; }
    [[nodiscard]] const std::optional<Contexts>& contexts() const { return contexts_; }
    [[nodiscard]] bool is_open() const { return writer_ != nullptr; }

private:
    struct DeleteList {
        void operator()(OTF2_AttributeList* list) const { OTF2_AttributeList_Delete(list); }
    };

    Ticks advance_to(Ticks time) {
        summary_.last = std::max(summary_.last, time);
        if (summary_.events++ == 0) summary_.first = summary_.last;
        return summary_.last;
    }
    void catch_up(Ticks time) {
        if (time >= next_due_) [[unlikely]] {
            write_due(time);
        }
    }
    void write_due(Ticks time);
    void write_leave(Ticks time);
    void write_flush();
    void write_sample(const Sample& sample);
    void thin_samples();

    Archive& archive_;
    OTF2_EvtWriter* writer_;
    std::unique_ptr<OTF2_AttributeList, DeleteList> attributes_;
    std::uint32_t index_;
    LaneSummary summary_;
    std::vector<Callee> stack_;
    std::size_t off_at_depth_ = none;
    Ticks flush_start_ = never;
    Ticks flush_stop_ = 0;
    std::optional<Contexts> contexts_;
    std::deque<Sample> samples_;
    Ticks next_due_ = never;  // the time of the first flush or sample that waits
};

}  // namespace trace_run::output
