#include <numeric>

#include "report/analysis/analysis.hpp"
#include "report/html/parts.hpp"
#include "report/stacks/function_tree.hpp"

namespace trace_run::report::html {
namespace {

// Merges the call paths that differ only in their lines.
class FlameBuilder {
public:
    FlameBuilder(std::string_view title, std::string help)
        : flame_{title, std::move(help), {{"All"}}} {}

    Index child(Index parent, std::string_view name, Style style) {
        const auto [entry, is_new] = known_.try_emplace({parent, name}, flame_.nodes.size());
        if (is_new) flame_.nodes.push_back({std::string(name), style, parent});
        return entry->second;
    }
    void charge(Index node, Time time) { flame_.nodes[node].time += std::max<Time>(time, 0); }
    [[nodiscard]] Style style(Index node) const { return flame_.nodes[node].style; }

    // Unless it is empty.
    void add_to(std::vector<Flame>& flames) {
        std::vector<Flame::Node>& nodes = flame_.nodes;
        for (std::size_t node = nodes.size() - 1; node > 0; --node)
            nodes[nodes[node].parent].time += nodes[node].time;
        if (nodes.front().time > 0) flames.push_back(std::move(flame_));
    }

private:
    Flame flame_;
    std::map<std::pair<Index, std::string_view>, Index> known_;
};

// The stacks know a traced call only by its name.
Style style_of_call(const std::string& name, Input& input) {
    if (input.has_trace()) {
        for (const Region& region : input.trace().definitions().regions) {
            if (region.name == name && region.api != "user" && region.api != "nvtx")
                return style_of(region, false);
        }
    }
    Region region{name};
    classify(region);
    return style_of(region, false);
}

// As the tree report has them. What a traced call does within itself has that call's colour.
void add_samples(Input& input, const Request& request, std::vector<Flame>& flames) {
    const Stacks stacks = read_stacks(input, request);
    const FunctionTree tree(stacks, FunctionTree::Roots::without_start_up);
    FlameBuilder flame("CPU",
                       "Sampled CPU time and the time in recorded calls, summed over all threads.");
    std::map<std::string_view, Style> styles;
    std::vector<Index> nodes;
    for (const FunctionTree::Node& node : tree.nodes()) {
        const Index parent = node.parent == none ? 0 : nodes[node.parent];
        const std::string& name = node.frame->function;
        if (node.frame->is_call && !styles.contains(name))
            styles[name] = style_of_call(name, input);
        nodes.push_back(
            flame.child(parent, name, node.frame->is_call ? styles[name] : flame.style(parent)));
        flame.charge(nodes.back(), node.self.total());
    }
    flame.add_to(flames);
}

// From the times of the calls on one kind of lane.
void add_calls(Input& input, Location::Kind kind, FlameBuilder flame, std::vector<Flame>& flames) {
    const Trace& trace = input.trace();
    const Definitions& defs = trace.definitions();
    const bool on_stream = kind == Location::Kind::stream;
    std::vector<Index> nodes{0};  // by call path
    for (Index path = 1; path < trace.paths().size(); ++path) {
        const Region& region = defs.regions[trace.paths()[path].region];
        nodes.push_back(flame.child(nodes[trace.paths()[path].parent], region.name,
                                    style_of(region, on_stream)));
    }
    nodes[CallPaths::root] = flame.child(0, trace.paths().name(CallPaths::root), Style::compute);
    for (Index location = 0; location < defs.locations.size(); ++location) {
        if (defs.locations[location].kind != kind || !trace.is_chosen(location)) continue;
        for (const auto& [path, account] : input.analysis().accounts[location].paths) {
            const bool is_idle = on_stream && (path[0] == CallPaths::root ||
                                               flame.style(nodes[path[0]]) == Style::idle);
            if (!is_idle) flame.charge(nodes[path[0]], account.own);
        }
    }
    flame.add_to(flames);
}

}  // namespace

// Of a timer, that is: those of a hardware counter stand for no time.
bool has_samples(Input& input) {
    if (input.has_own_profile()) return input.may_have_recorded(journal::bit(journal::Api::sample));
    const std::vector<Time>& periods = input.trace().definitions().sample_periods;
    return !periods.empty() && std::count(periods.begin(), periods.end(), 0) == 0 &&
           !input.trace().definitions().contexts.empty();
}

std::vector<Flame> flames_of(Input& input, const Request& request) {
    std::vector<Flame> flames;
    if (has_samples(input) || !input.has_trace()) add_samples(input, request, flames);
    if (!input.has_trace()) return flames;
    if (flames.empty()) {
        add_calls(input, Location::Kind::thread,
                  {"CPU", "Time in the recorded calls, summed over all threads."}, flames);
    }
    add_calls(input, Location::Kind::stream,
              {"GPU", "Time in kernels and copies, summed over all streams."}, flames);
    return flames;
}

// The widest nodes, with the widest first among siblings. A parent is at least as wide as a child.
void write_flames(Contents& contents, const std::vector<Flame>& flames) {
    Json& entries = contents.json["flames"] = Json::array();
    for (const Flame& flame : flames) {
        const std::vector<Flame::Node>& nodes = flame.nodes;
        std::vector<Index> order(nodes.size());
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(), [&nodes](Index one, Index other) {
            return nodes[one].time > nodes[other].time;
        });
        order.resize(std::min(order.size(), contents.budget.flame_nodes));
        std::vector<Index> places(nodes.size());
        Json kept = Json::array();
        for (const Index index : order) {
            if (nodes[index].time == 0) break;
            const Flame::Node& node = nodes[index];
            places[index] = static_cast<Index>(kept.size());
            kept.push_back({{"name", contents.text(node.name)},
                            {"style", static_cast<int>(node.style)},
                            {"parent", node.parent == none ? 0 : places[node.parent]},
                            {"time", node.time}});
        }
        entries.push_back(
            {{"title", flame.title}, {"help", flame.help}, {"nodes", std::move(kept)}});
    }
}

}  // namespace trace_run::report::html
