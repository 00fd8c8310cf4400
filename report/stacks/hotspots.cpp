// The functions, or the source lines, in which the processors' time went.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "journal/text.hpp"
#include "report/cells.hpp"
#include "report/stacks/function_tree.hpp"
#include "report/stacks/reports.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

struct Hotspot {
    const Stacks::Frame* frame;
    SourceLine source;
    StackWeight self;
    StackWeight total;
    // Of the time that each process spent in it.
    Time least = Selection::far;
    Time most = 0;
    std::optional<std::uint32_t> rank_with_most;
    std::size_t processes = 0;
};

class Hotspots {
public:
    Hotspots(const Stacks& stacks, bool by_line) : stacks_(stacks) {
        std::map<std::tuple<std::string_view, std::string_view, std::uint32_t>, Index> known;
        for (const Stacks::Frame& frame : stacks.frames) {
            const SourceLine& source = by_line ? frame.line : frame.declared;
            const auto [entry, is_new] =
                known.try_emplace({frame.function, source.file, source.line}, spots.size());
            if (is_new) spots.push_back({&frame, source});
            spots_of_frames_.push_back(entry->second);
        }
        add_times();
        add_spread();
    }

    std::vector<Hotspot> spots;
    std::size_t compared = 0;  // processes

private:
    // A recursive function's total counts its outermost frame only.
    void add_times() {
        const std::vector<Stacks::Node>& nodes = stacks_.nodes;
        std::vector<StackWeight> totals(nodes.size());
        Children children;
        for (auto index = static_cast<Index>(nodes.size()); index-- > 0;) {
            totals[index] += nodes[index].self;
            if (nodes[index].parent != none) totals[nodes[index].parent] += totals[index];
            children.add(nodes[index].parent, index);
        }
        std::vector<std::uint32_t> on_stack(spots.size());
        children.walk(
            [&](Index node, std::size_t /*depth*/) {
                const Index spot = spots_of_frames_[nodes[node].frame];
                spots[spot].self += nodes[node].self;
                if (on_stack[spot]++ == 0) spots[spot].total += totals[node];
                return true;
            },
            [&](Index node) { --on_stack[spots_of_frames_[nodes[node].frame]]; });
    }

    // Over the ranks, without the scripts that start them.
    void add_spread() {
        const bool has_ranks = std::any_of(stacks_.processes.begin(), stacks_.processes.end(),
                                           [](const Stacks::Share& share) { return share.rank; });
        for (const Stacks::Share& share : stacks_.processes) {
            if (has_ranks && !share.rank) continue;
            ++compared;
            std::map<Index, Time> times;
            for (const auto& [frame, time] : share.cpu) times[spots_of_frames_[frame]] += time;
            for (const auto& [index, time] : times) {
                Hotspot& spot = spots[index];
                ++spot.processes;
                spot.least = std::min(spot.least, time);
                if (time > spot.most) spot.rank_with_most = share.rank;
                spot.most = std::max(spot.most, time);
            }
        }
        for (Hotspot& spot : spots) {
            if (spot.processes < compared || compared == 0) spot.least = 0;
        }
    }

    const Stacks& stacks_;
    std::vector<Index> spots_of_frames_;
};

support::Table hotspot_table(bool shows_spread) {
    using support::Unit;
    const auto spread = [&](const char* heading) { return shows_spread ? heading : ""; };
    return {{
        {"self_percent", "CPU", Unit::percent},
        {"self_ns", "Self", Unit::nanoseconds},
        {"total_ns", "Total", Unit::nanoseconds},
        {"min_self_ns", spread("Min self"), Unit::nanoseconds},
        {"max_self_ns", spread("Max self"), Unit::nanoseconds},
        {"max_rank", spread("On rank"), Unit::number},
        {"function", "Function"},
        {"", "Where"},
        {"source_file", ""},
        {"source_line", ""},
        {"module", ""},
        {"inlined", ""},
        {"waiting_ns", ""},
        {"samples", ""},
    }};
}

Tables make_hotspots(Input& input, const Request& request) {
    const Stacks stacks = read_stacks(input, request);
    Hotspots found(stacks, request.has("--lines"));
    std::vector<Hotspot>& spots = found.spots;
    std::erase_if(spots, [](const Hotspot& spot) { return spot.total.total() == 0; });
    std::stable_sort(spots.begin(), spots.end(), [](const Hotspot& one, const Hotspot& other) {
        return std::pair(one.self.cpu, one.total.total()) >
               std::pair(other.self.cpu, other.total.total());
    });
    StackWeight all;
    for (const Hotspot& spot : spots) all += spot.self;

    support::Table table = hotspot_table(found.compared > 1);
    for (const Hotspot& spot : spots) {
        const Stacks::Frame& frame = *spot.frame;
        const bool has_file = !spot.source.file.empty();
        table.add(
            {ratio_cell(100.0 * static_cast<double>(spot.self.cpu), static_cast<double>(all.cpu)),
             spot.self.cpu, spot.total.total(), spot.least, spot.most, spot.rank_with_most,
             frame.function,
             has_file ? short_source(spot.source) : std::string(journal::base_name(frame.module)),
             text_cell(spot.source.file), known(spot.source.line != 0 ? spot.source.line : none),
             text_cell(frame.module), frame.is_inlined, spot.total.waiting, spot.self.samples});
    }
    table.footer = stacks.method;
    if (all.samples != 0) {
        table.footer += fmt::format(" {}. Total has callees, and waiting in traced calls.",
                                    support::counted(all.samples, "sample"));
    }
    return {std::move(table)};
}

constexpr std::array hotspots_options{OwnOption{"--lines", "", "One row for each source line"}};

}  // namespace

const Report hotspots_report{
    .name = "hotspots",
    .summary = "The functions that took the most CPU time",
    .make = make_hotspots,
    .needs = journal::Api::sample,
    .rows_for_people = 20,
    .options = hotspots_options,
};

}  // namespace trace_run::report
