#include "report/reading/trace.hpp"

#include <algorithm>
#include <utility>

#include "journal/settings.hpp"
#include "report/reading/archive.hpp"
#include "report/reading/pass.hpp"
#include "support/error.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

using support::Error;

std::vector<bool> chosen_processes(const Definitions& definitions, std::string_view ranks) {
    std::vector<bool> chosen;
    for (const Process& process : definitions.processes) {
        chosen.push_back(ranks.empty() ||
                         (process.rank && journal::rank_listed(ranks, *process.rank)));
    }
    if (ranks.empty() || std::find(chosen.begin(), chosen.end(), true) != chosen.end())
        return chosen;
    if (definitions.ranks == 0) throw Error("this result has no MPI ranks; leave out --ranks");
    throw Error("--ranks {} names no rank of this result, which has 0 to {}", ranks,
                definitions.ranks - 1);
}

// Hands the frames of a pass to its visitors and collectors.
class Delivery {
public:
    Delivery(TraceView& trace, const std::vector<Visitor*>& visitors,
             const std::vector<Collector*>& collectors, const bool& is_stopped)
        : trace_(trace),
          collectors_(collectors),
          is_stopped_(is_stopped),
          replay_(trace, visitors),
          translations_(trace.definitions().locations.size()) {
        for (Index location = 0; !visitors.empty() && location < translations_.size(); ++location)
            lanes_.push_back(replay_.state_of(location));
    }

    void take(const Frame& frame) {
        switch (frame.topic) {
            case Frame::events: return replay(lanes_[frame.owner], frame.contents<Event>());
            case Frame::lane_end:
                if (lanes_.empty()) return scanned_.add(frame.contents<Census>().front());
                if (lanes_[frame.owner].has_begun) replay_.finish(lanes_[frame.owner]);
                return;
            case Frame::paths:
                for (const CallPath& path : frame.contents<CallPath>())
                    translation(frame).add(path);
                return;
            default:
                Collector& collector = *collectors_[frame.topic - Frame::scanned];
                for (Inbox inbox(frame.contents(), translation(frame), trace_.paths());
                     !inbox.empty();) {
                    collector.collect(inbox);
                }
        }
    }

    [[nodiscard]] Census census() const {
        Census all = scanned_;
        for (const Replay::State& lane : lanes_) all.add(lane.census);
        return all;
    }

private:
    void replay(Replay::State& lane, std::span<const Event> events) {
        for (std::size_t at = 0; at < events.size() && !is_stopped_;
             at += 1 + events[at].attributes) {
            replay_.step(lane, events[at]);
        }
    }

    PathTranslation& translation(const Frame& frame) {
        std::unique_ptr<PathTranslation>& own = translations_[frame.owner];
        if (!own) own = std::make_unique<PathTranslation>();
        return *own;
    }

    TraceView& trace_;
    const std::vector<Collector*>& collectors_;
    const bool& is_stopped_;
    Replay replay_;
    std::vector<Replay::State> lanes_;  // only if there are visitors
    std::vector<std::unique_ptr<PathTranslation>> translations_;
    Census scanned_;
};

}  // namespace

Trace::Trace(const std::string& anchor, std::string_view ranks, std::optional<Time> from,
             std::optional<Time> to)
    : Trace(std::make_unique<Archive>(anchor), ranks, from, to) {}

Trace::Trace(std::unique_ptr<Archive> archive, std::string_view ranks, std::optional<Time> from,
             std::optional<Time> to)
    : TraceView(*archive, {from.value_or(-Selection::far), to.value_or(Selection::far),
                           chosen_processes(archive->definitions, ranks)}),
      opened_(std::move(archive)) {
    const Time length = definitions().length;
    if (length > 0 && from > length) {
        throw Error("--from lies past the end of this trace, which is {} long",
                    support::human_duration(length));
    }
}

Trace::~Trace() = default;

void Trace::note(std::string text) {
    if (std::find(notes_.begin(), notes_.end(), text) == notes_.end())
        notes_.push_back(std::move(text));
}

void Trace::read(Order order, Scope scope, const std::vector<Visitor*>& visitors,
                 const std::vector<Collector*>& collectors) {
    Plan plan{order, !visitors.empty()};
    for (const Collector* collector : collectors) plan.scans.emplace_back(collector->scan().name());
    for (Index location = 0; location < definitions().locations.size(); ++location) {
        const bool is_stream = definitions().locations[location].kind == Location::Kind::stream;
        if (scope != Scope::all && !is_chosen(location)) continue;
        if (scope != Scope::streams || is_stream) plan.locations.push_back(location);
    }
    stopped_ = false;
    Delivery delivery(*this, visitors, collectors, stopped_);
    Pass pass(*this, plan);
    for (const Frame* frame = nullptr; !stopped_ && (frame = pass.next()) != nullptr;)
        delivery.take(*frame);

    const Census census = delivery.census();
    events_ = census.events;
    if (census.misnested == 0) return;
    note(
        fmt::format("{} out of order or missing, the first on {} at {} ns; times there are inexact",
                    support::counted(census.misnested, "Leave record is", "Leave records are"),
                    definitions().describe(census.first_misnested_on), census.first_misnested));
}

}  // namespace trace_run::report
