// Puts a thread's calls in the order that OTF2 wants. The journal gives a call's details at its
// end, but a send belongs at its start; so what happens inside a call is held back until it has
// returned.
#pragma once

#include "output/convert/translator.hpp"

namespace trace_run::output {

class Sequencer {
public:
    Sequencer(Context& context, std::uint32_t stream) : translator_(context, stream) {}

    void call(Ticks start, Ticks end, const Callee& callee, Details details);
    void enter(Ticks time, const Callee& callee);
    void leave(Ticks time, bool returned, Details details);
    void polls(Ticks start, Ticks end, const Callee& callee, const journal::event::Polls& run);
    void thread_created(Ticks time, std::uint32_t stream);
    void flush(Ticks start, Ticks stop);
    void sample(const Sample& sample, bool is_early);
    // A region that crosses a call is made to end with it, or right after it.
    void enter_region(Ticks time, const Callee& callee);
    void leave_region(Ticks time);
    void counter(Ticks time, std::uint32_t function, double value);
    void switched(Ticks time, bool is_on);
    // An open call from this site has a better path now than when it was entered.
    void amend_path(const Callee& callee);

    // The calls that are open will never be left by the stream.
    void abandon_calls(Ticks time);
    // Nor will the regions.
    void abandon_all(Ticks time);
    void end(Ticks time);

    // OpenMP's constructs write to the lane themselves, so this holds nothing back any longer.
    // To a region they are like calls.
    Lane& lane() {
        if (!held_.empty()) release();
        return translator_.lane();
    }
    void construct_entered() { ++constructs_; }
    void construct_ending(Ticks time) { leave_regions_within(time, nesting()); }
    void construct_left(Ticks time) {
        --constructs_;
        leave_ended_regions(time);
    }

    [[nodiscard]] std::size_t depth() const { return open_.size(); }

private:
    // A run of `details_`.
    struct Slice {
        std::size_t first;
        std::size_t count;
    };
    struct Enter {
        Callee callee;
        Slice details;
    };
    struct Leave {
        Slice details;
        bool returned;
        bool is_late;  // its Enter did not get the details
    };
    struct Polls {
        Ticks end;
        Callee callee;
        journal::event::Polls run;
    };
    struct Created {
        std::uint32_t stream;
    };
    struct Flush {
        Ticks stop;
    };
    struct Sampled {
        Sample sample;
        bool is_early;
    };
    struct RegionEnter {
        Callee callee;
    };
    struct RegionLeave {
        bool is_ended;
    };
    struct Counted {
        std::uint32_t function;
        double value;
    };
    struct Switched {
        bool is_on;
    };
    struct Step {
        Ticks time;
        std::variant<Enter, Leave, Polls, Created, Flush, Sampled, RegionEnter, RegionLeave,
                     Counted, Switched>
            what;
    };
    struct OpenCall {
        std::size_t step;  // where its Enter is held, or `released`
        bool holds_mpi_calls = false;
    };
    struct OpenRegion {
        std::size_t calls_around;
        bool is_left = false;    // on the timeline
        bool has_ended = false;  // in the program
    };
    static constexpr std::size_t released = ~std::size_t{0};

    [[nodiscard]] std::size_t nesting() const { return open_.size() + constructs_; }
    void take(const Step& step);
    void leave_regions_within(Ticks time, std::size_t calls);
    void leave_ended_regions(Ticks time);
    void release();
    void write(const Step& step);

    Translator translator_;
    std::vector<OpenCall> open_;
    std::vector<OpenRegion> regions_;
    std::size_t constructs_ = 0;
    std::vector<Step> held_;
    std::vector<journal::Event> details_;
};

}  // namespace trace_run::output
