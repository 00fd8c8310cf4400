#include "output/convert/sequencer.hpp"

#include <algorithm>

namespace trace_run::output {
namespace {

// Past this many, a call's send is written when the call ends.
constexpr std::size_t most_held_steps = std::size_t{1} << 20;

template <class... Visitors>
struct Overloaded : Visitors... {
    using Visitors::operator()...;
};
template <class... Visitors>
Overloaded(Visitors...) -> Overloaded<Visitors...>;

}  // namespace

void Sequencer::call(Ticks start, Ticks end, const Callee& callee, Details details) {
    if (open_.empty()) [[likely]] {
        translator_.enter(start, callee, details);
        translator_.leave(end, details);
    } else {
        enter(start, callee);
        leave(end, true, details);
    }
}

void Sequencer::enter(Ticks time, const Callee& callee) {
    if (callee.api == journal::Api::mpi) {
        for (OpenCall& outer : open_) outer.holds_mpi_calls = true;
    }
    open_.push_back({held_.size()});
    held_.push_back({time, Enter{callee, {}}});
}

void Sequencer::leave(Ticks time, bool returned, Details details) {
    if (open_.empty()) return;
    leave_regions_within(time, nesting());
    const OpenCall call = open_.back();
    open_.pop_back();
    const Slice slice{details_.size(), returned ? details.size() : 0};
    details_.insert(details_.end(), details.begin(), details.end());
    // Collectives cannot nest, so one with a callback that uses MPI begins only after that.
    const bool is_late = call.step == released || call.holds_mpi_calls;
    if (!is_late) std::get<Enter>(held_[call.step].what).details = slice;
    held_.push_back({time, Leave{slice, returned, is_late}});
    if (open_.empty() || open_.back().step == released || held_.size() >= most_held_steps)
        release();
    leave_ended_regions(time);
}

void Sequencer::enter_region(Ticks time, const Callee& callee) {
    regions_.push_back({nesting()});
    held_.empty() ? translator_.enter_region(time, callee) : take({time, RegionEnter{callee}});
}

void Sequencer::leave_region(Ticks time) {
    const auto region = std::find_if(regions_.rbegin(), regions_.rend(),
                                     [](const OpenRegion& open) { return !open.has_ended; });
    if (region == regions_.rend()) return;
    region->has_ended = true;
    leave_ended_regions(time);
}

void Sequencer::leave_ended_regions(Ticks time) {
    for (; !regions_.empty() && regions_.back().has_ended; regions_.pop_back()) {
        if (regions_.back().is_left) continue;
        if (regions_.back().calls_around < nesting()) return;
        held_.empty() ? translator_.leave(time, {}) : take({time, RegionLeave{true}});
    }
}

void Sequencer::leave_regions_within(Ticks time, std::size_t calls) {
    for (auto region = regions_.rbegin(); region != regions_.rend(); ++region) {
        if (region->is_left) continue;
        if (region->calls_around < calls) return;
        region->is_left = true;
        take({time, RegionLeave{false}});
    }
}

void Sequencer::counter(Ticks time, std::uint32_t function, double value) {
    take({time, Counted{function, value}});
}

void Sequencer::switched(Ticks time, bool is_on) { take({time, Switched{is_on}}); }

void Sequencer::polls(Ticks start, Ticks end, const Callee& callee,
                      const journal::event::Polls& run) {
    take({start, Polls{end, callee, run}});
}

void Sequencer::thread_created(Ticks time, std::uint32_t stream) { take({time, Created{stream}}); }

void Sequencer::flush(Ticks start, Ticks stop) { take({start, Flush{stop}}); }

void Sequencer::sample(const Sample& sample, bool is_early) {
    take({sample.time, Sampled{sample, is_early}});
}

void Sequencer::amend_path(const Callee& callee) {
    if (open_.empty() || open_.back().step == released) return;
    Callee& entered = std::get<Enter>(held_[open_.back().step].what).callee;
    if (entered.site == callee.site) entered.path = callee.path;
}

void Sequencer::abandon_calls(Ticks time) {
    while (!open_.empty()) leave(time, false, {});
}

void Sequencer::abandon_all(Ticks time) {
    abandon_calls(time);
    leave_regions_within(time, 0);
    regions_.clear();
}

void Sequencer::end(Ticks time) {
    abandon_all(time);
    translator_.end(time);
}

void Sequencer::take(const Step& step) {
    if (held_.empty()) return write(step);
    held_.push_back(step);
    if (held_.size() >= most_held_steps) release();
}

void Sequencer::release() {
    for (const Step& step : held_) write(step);
    held_.clear();
    details_.clear();
    for (OpenCall& call : open_) call.step = released;
}

void Sequencer::write(const Step& step) {
    const Ticks time = step.time;
    const auto details = [&](Slice slice) {
        return Details(details_).subspan(slice.first, slice.count);
    };
    std::visit(
        Overloaded{
            [&](const Enter& enter) {
                translator_.enter(time, enter.callee, details(enter.details));
            },
            [&](const Leave& leave) {
                if (!leave.returned) return translator_.leave_unfinished(time);
                if (leave.is_late) return translator_.leave_late(time, details(leave.details));
                translator_.leave(time, details(leave.details));
            },
            [&](const Polls& polls) {
                translator_.polls(time, polls.end, polls.callee, polls.run);
            },
            [&](const Created& created) { translator_.thread_created(time, created.stream); },
            [&](const Flush& flush) { translator_.flush(time, flush.stop); },
            [&](const Sampled& sampled) { translator_.sample(sampled.sample, sampled.is_early); },
            [&](const RegionEnter& enter) { translator_.enter_region(time, enter.callee); },
            [&](const RegionLeave& leave) {
                leave.is_ended ? translator_.leave(time, {}) : translator_.leave_unfinished(time);
            },
            [&](const Counted& counted) {
                translator_.counter(time, counted.function, counted.value);
            },
            [&](const Switched& switched) { translator_.switched(time, switched.is_on); },
        },
        step.what);
}

}  // namespace trace_run::output
