#include <fmt/core.h>

#include "report/stacks/stacks.hpp"
#include "support/error.hpp"

namespace trace_run::report {
namespace {

// A trace without samples has the time of its regions in their place.
class StackReader final : public Visitor {
public:
    explicit StackReader(Trace& trace)
        : trace_(trace),
          defs_(trace.definitions()),
          is_sampled_(!defs_.contexts.empty()),
          tallies_(defs_.processes.size()),
          inner_times_(defs_.locations.size()) {
        for (const Context& context : defs_.contexts) {
            const Index parent = context.parent == none ? none : nodes_of_contexts_[context.parent];
            nodes_of_contexts_.push_back(
                node_for(parent, context.region, context.source, context.is_inlined));
        }
    }

    void record(const Lane& lane, const Event& event) override {
        if (event.kind != Kind::sample || !trace_.selection().contains(event.time)) return;
        if (event.amount == 0) {
            throw support::Error("{} is sampled by a counter, and these reports need a timer",
                                 trace_.anchor());
        }
        tallies_[lane.process][nodes_of_contexts_[event.ref]].weight +=
            {.cpu = static_cast<Time>(event.amount), .samples = 1};
    }

    void enter(const Lane& lane, const Call& /*call*/) override {
        inner_times_[lane.location].push_back(0);
    }

    void leave(const Lane& lane, const Call& call) override {
        const Time time = trace_.selection().share(call);
        std::vector<Time>& inner = inner_times_[lane.location];
        const Time own_time = time - inner.back();
        inner.pop_back();
        if (!inner.empty()) inner.back() += time;
        if (defs_.locations[lane.location].kind != Location::Kind::thread ||
            defs_.regions[call.region].is_program) {
            return;
        }
        Stacks::Tally& tally =
            tallies_[lane.process]
                    [call.context != none ? nodes_of_contexts_[defs_.contexts[call.context].whole]
                                          : node_of_path(call.path)];
        tally.weight.calls += trace_.selection().count(call);
        // The samples within the program's own regions have their time.
        if (is_sampled_ && defs_.regions[call.region].api == "user") return;
        // Within an OpenMP construct runs the program's code, which the samples have.
        if (const Region& region = defs_.regions[call.region];
            is_sampled_ && region.api == "openmp") {
            tally.measured += region.activity != Activity::compute ? own_time : 0;
            return;
        }
        (is_sampled_ ? tally.measured : tally.weight.cpu) += is_sampled_ ? time : own_time;
    }

    Stacks finish() {
        for (Index process = 0; process < tallies_.size(); ++process) {
            if (!trace_.selection().processes[process]) continue;
            stacks_.add_process(defs_.processes[process].rank, tallies_[process]);
        }
        stacks_.method = "There are no samples; these are the times of the trace's regions.";
        if (is_sampled_ && !defs_.sample_periods.empty() && defs_.sample_periods.front() != 0) {
            stacks_.method = fmt::format("Sampled at {:.0f} Hz.",
                                         1e9 / static_cast<double>(defs_.sample_periods.front()));
        }
        return std::move(stacks_);
    }

private:
    // Score-P has several contexts for one call, which differ in where its samples fell.
    Index node_for(Index parent, Index region, Index source, bool is_inlined) {
        const Region& function = defs_.regions[region];
        const bool is_call = function.api != "user";
        if (is_call) source = none;
        const auto [frame, is_new_frame] =
            frames_.try_emplace({region, source, is_inlined}, stacks_.frames.size());
        if (is_new_frame) {
            const bool is_declared = !is_call && function.source.line != 0;
            stacks_.frames.push_back({function.name, trace_.is_ours() ? function.description : "",
                                      is_declared ? function.source : SourceLine{},
                                      source != none ? defs_.sources[source] : SourceLine{},
                                      is_inlined, is_call});
        }
        const auto [node, is_new] = nodes_.try_emplace({parent, frame->second});
        if (is_new) node->second = stacks_.add_node(parent, frame->second);
        return node->second;
    }

    // Paths are numbered as they appear, a parent before its children.
    Index node_of_path(Index path) {
        while (nodes_of_paths_.size() <= path) {
            const CallPath& next = trace_.paths()[static_cast<Index>(nodes_of_paths_.size())];
            nodes_of_paths_.push_back(
                node_for(nodes_of_paths_[next.parent], next.region, none, false));
        }
        return nodes_of_paths_[path];
    }

    Trace& trace_;
    const Definitions& defs_;
    bool is_sampled_;
    Stacks stacks_;
    std::map<std::tuple<Index, Index, bool>, Index> frames_;
    std::map<std::pair<Index, Index>, Index> nodes_;
    std::vector<Index> nodes_of_contexts_;
    std::vector<Index> nodes_of_paths_{none};
    std::vector<std::map<Index, Stacks::Tally>> tallies_;  // of each process
    std::vector<std::vector<Time>> inner_times_;           // of each location's open calls
};

}  // namespace

Stacks stacks_in_trace(Trace& trace) {
    StackReader reader(trace);
    trace.read(Trace::Order::location, Trace::Scope::chosen, {&reader});
    return reader.finish();
}

}  // namespace trace_run::report
