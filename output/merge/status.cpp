#include "output/merge/status.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "output/interner.hpp"
#include "support/output.hpp"
#include "support/terminal.hpp"
#include "support/units.hpp"

namespace trace_run::output {
namespace {

using support::human_duration;

// Any exchange looks like a circle for a moment.
constexpr std::uint64_t long_wait_ns = 500'000'000;
// With more groups than this, peers are named by their distance, which is alike in a regular code.
constexpr std::size_t ample_groups = 12;

bool is_message(const Wait& wait) { return wait.kind == "receive" || wait.kind == "send"; }

std::string comm_of(const Wait& wait) {
    if (!wait.comm) return "a communicator with another job";
    return wait.comm_name.empty() ? fmt::format("communicator {}", *wait.comm) : wait.comm_name;
}

// With `own_rank`, the peer is named relative to it.
std::string describe(const Wait& wait, std::optional<std::uint32_t> own_rank = std::nullopt) {
    if (!is_message(wait)) {
        if (!wait.missing) return fmt::format("a collective on {}", comm_of(wait));
        return fmt::format("{}, missing from the collective on {}", wait.missing->names,
                           comm_of(wait));
    }
    std::string peer = wait.comm ? "any rank" : "a process";
    if (wait.peer) {
        peer = own_rank ? fmt::format("rank r{:+}", std::int64_t{*wait.peer} - *own_rank)
                        : fmt::format("rank {}", *wait.peer);
    }
    return fmt::format("{} to {} ({}, {})", peer, wait.kind == "send" ? "receive" : "send",
                       wait.tag ? fmt::format("tag {}", *wait.tag) : "any tag", comm_of(wait));
}

struct Alike {
    std::vector<std::uint32_t> ranks;
    std::vector<const Standing*> members;
    std::string text;
    std::vector<std::string> waits;
};

std::string activity_of(const Standing& standing) {
    std::string text = standing.fate();
    if (!standing.is_main) {
        text += fmt::format(", with {}", standing.thread_name.empty()
                                             ? "a thread"
                                             : "thread " + standing.thread_name);
    }
    if (!standing.call.empty()) {
        return fmt::format("{}{} {} {} at {}", text, standing.is_main ? "," : "",
                           standing.is_polling ? "polling with" : "in", standing.call,
                           standing.site);
    }
    if (standing.ending == "exit") return text;
    return fmt::format("{}{} outside all traced calls", text, standing.is_main ? "," : "");
}

std::vector<Alike> group(std::span<const Standing> standings, bool relative_peers) {
    std::vector<Alike> groups;
    Interner<std::tuple<std::string, std::string, std::vector<std::string>>> likenesses;
    for (const Standing& standing : standings) {
        if (!standing.is_main && standing.ending == "exit") continue;
        std::vector<std::string> waits;
        for (const Wait& wait : standing.waits) {
            waits.push_back(describe(wait, relative_peers ? standing.rank : std::nullopt));
        }
        if (standing.more_waits != 0)
            waits.push_back(support::counted(standing.more_waits, "more request"));
        const std::string text = activity_of(standing);
        const std::uint32_t number =
            likenesses({standing.rank ? "" : standing.program, text, waits});
        if (number == groups.size()) groups.push_back({{}, {}, text, waits});
        Alike& like = groups[number];
        like.members.push_back(&standing);
        if (standing.rank && (like.ranks.empty() || like.ranks.back() != *standing.rank)) {
            like.ranks.push_back(*standing.rank);
        }
    }
    return groups;
}

std::string lines_of(const Alike& group) {
    const Standing& first = *group.members.front();
    std::set<std::int64_t> processes;
    for (const Standing* member : group.members) processes.insert(member->pid);
    const std::string who = first.rank ? support::named_ranks(group.ranks)
                            : processes.size() == 1
                                ? first.who()
                                : fmt::format("{} ({} processes)", first.program, processes.size());
    std::string line = fmt::format("{}: {}", who, group.text);
    if (!first.call.empty()) {
        const auto [least, most] = std::minmax_element(
            group.members.begin(), group.members.end(),
            [](const Standing* a, const Standing* b) { return a->for_ns < b->for_ns; });
        const std::string from = human_duration((*least)->for_ns);
        const std::string to = human_duration((*most)->for_ns);
        line += from == to ? fmt::format(", for {}", to) : fmt::format(", for {} to {}", from, to);
    }
    std::string lines = support::printable(line) + '\n';
    for (const std::string& wait : group.waits)
        lines += fmt::format("    waiting for {}\n", support::printable(wait));
    return lines;
}

support::Table table_of(std::span<const Standing> standings) {
    support::Table table;
    for (const char* key :
         {"rank", "pid", "program", "node", "tid", "state", "call", "site", "polling", "for_ns",
          "waits_for", "communicator", "peer", "tag", "missing_ranks"}) {
        table.columns.push_back({key, ""});
    }
    const auto text_or_null = [](const std::string& text) {
        return text.empty() ? support::Cell() : text;
    };
    for (const Standing& standing : standings) {
        const bool is_in_call = !standing.call.empty();
        for (const Wait& wait : standing.waits.empty() ? std::vector<Wait>(1) : standing.waits) {
            table.add({standing.rank, standing.pid, standing.program, standing.node, standing.tid,
                       standing.ending, text_or_null(standing.call), text_or_null(standing.site),
                       standing.is_polling, is_in_call ? standing.for_ns : support::Cell(),
                       text_or_null(wait.kind), wait.kind.empty() ? support::Cell() : comm_of(wait),
                       wait.peer, wait.tag,
                       wait.missing ? support::rank_list(wait.missing->ranks) : support::Cell()});
        }
    }
    return table;
}

using Graph = std::map<std::uint32_t, std::set<std::uint32_t>>;

Graph who_waits_for_whom(std::span<const Standing> standings) {
    Graph graph;
    for (const Standing& standing : standings) {
        if (!standing.rank || standing.for_ns < long_wait_ns) continue;
        for (const Wait& wait : standing.waits) {
            if (wait.peer) graph[*standing.rank].insert(*wait.peer);
            if (!wait.missing) continue;
            // All who are in one collective wait for the same ranks; a few of those find any
            // circle.
            constexpr std::size_t enough = 64;
            const std::span missing(wait.missing->ranks);
            for (const std::uint32_t rank : missing.first(std::min(missing.size(), enough)))
                graph[*standing.rank].insert(rank);
        }
    }
    return graph;
}

}  // namespace

std::string find_circle(std::span<const Standing> standings) {
    Graph graph = who_waits_for_whom(standings);
    // Depth first. A rank from which no way leads back is taken out.
    std::vector<std::uint32_t> path;
    std::set<std::uint32_t> on_path;
    while (!graph.empty()) {
        if (path.empty()) on_path = {path.emplace_back(graph.begin()->first)};
        const auto awaited = graph.find(path.back());
        if (awaited == graph.end() || awaited->second.empty()) {
            graph.erase(path.back());
            on_path.erase(path.back());
            path.pop_back();
            continue;
        }
        path.push_back(awaited->second.extract(awaited->second.begin()).value());
        if (on_path.insert(path.back()).second) continue;
        const std::span circle(std::find(path.begin(), path.end(), path.back()), path.end());
        constexpr std::size_t most_shown = 9;
        if (circle.size() <= most_shown) return fmt::format("{}", fmt::join(circle, " -> "));
        return fmt::format("{} -> ... -> {} ({} ranks)", fmt::join(circle.first(4), " -> "),
                           fmt::join(circle.last(2), " -> "), circle.size() - 1);
    }
    return {};
}

void print_status(std::span<const Standing> standings, support::Format format) {
    if (format != support::Format::table) return support::print(table_of(standings), format);
    std::vector<Alike> groups = group(standings, false);
    if (groups.size() > ample_groups) {
        std::vector<Alike> relative = group(standings, true);
        if (relative.size() < groups.size()) groups = std::move(relative);
    }
    std::string text = groups.empty() ? "no process has recorded anything\n" : "";
    for (const Alike& like : groups) text += lines_of(like);
    if (const std::string circle = find_circle(standings); !circle.empty()) {
        text += fmt::format(
            "\nThis looks like a deadlock. Each of these ranks waits for the next: {}\n", circle);
    }
    support::write_output(text);
}

}  // namespace trace_run::output
