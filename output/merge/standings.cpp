#include "output/merge/standings.hpp"

#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>

#include "support/units.hpp"

namespace trace_run::output {
namespace {

std::string signal_name(int number) {
    static const std::map<int, const char*> names{
        {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
        {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
        {SIGKILL, "SIGKILL"}, {SIGUSR1, "SIGUSR1"}, {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"},
        {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"}, {SIGTERM, "SIGTERM"}, {SIGXCPU, "SIGXCPU"},
        {SIGXFSZ, "SIGXFSZ"}, {SIGSYS, "SIGSYS"}};
    const auto name = names.find(number);
    return fmt::format("signal {} ({})", number,
                       name != names.end() ? name->second : strsignal(number));
}

template <class Number>
std::optional<Number> number_or_null(const support::Statement& row, int column) {
    return row.is_null(column) ? std::nullopt
                               : std::optional(static_cast<Number>(row.integer(column)));
}

std::string site_in(const support::Statement& row, int first_column) {
    const std::string file = std::filesystem::path(row.text(first_column + 1)).filename();
    if (file.empty()) return row.text(first_column);
    return fmt::format("{} ({}:{})", row.text(first_column), file, row.integer(first_column + 2));
}

Standing standing_in(const support::Statement& row) {
    return {.rank = number_or_null<std::uint32_t>(row, 1),
            .pid = row.integer(2),
            .program = row.text(3),
            .node = row.text(4),
            .ending = row.text(5),
            .status = row.integer(6),
            .has_finalized = row.integer(7) != 0,
            .end_ns = static_cast<std::uint64_t>(row.integer(8)),
            .tid = row.integer(9),
            .thread_name = row.text(10),
            .is_main = row.integer(11) != 0,
            .ended_process = row.integer(12) != 0,
            .call = row.text(13),
            .site = site_in(row, 14),
            .is_polling = row.integer(17) != 0,
            .for_ns = static_cast<std::uint64_t>(row.integer(18)),
            .more_waits = static_cast<std::uint64_t>(row.integer(19))};
}

bool is_collective(const Wait& wait) {
    return wait.comm && (wait.kind == "collective" || wait.kind == "window");
}

// Ranks that are in different functions are not in the same collective.
void find_missing(std::vector<Standing>& standings, support::Database& profile) {
    using Collective = std::pair<std::int64_t, std::string>;
    std::map<Collective, std::set<std::uint32_t>> present;
    for (const Standing& standing : standings) {
        for (const Wait& wait : standing.waits) {
            if (is_collective(wait) && standing.rank)
                present[{*wait.comm, standing.call}].insert(*standing.rank);
        }
    }
    std::map<Collective, std::shared_ptr<const Absentees>> missing;
    support::Statement members = profile.prepare("SELECT ranks FROM communicators WHERE id = ?");
    for (const auto& meeting : present) {
        if (!members.bind(meeting.first.first).step()) continue;
        std::vector<std::uint32_t> ranks = support::ranks_in_list(members.text(0));
        std::erase_if(ranks, [&](std::uint32_t rank) { return meeting.second.contains(rank); });
        if (ranks.empty()) continue;
        missing[meeting.first] =
            std::make_shared<const Absentees>(Absentees{ranks, support::named_ranks(ranks)});
    }
    for (Standing& standing : standings) {
        for (Wait& wait : standing.waits) {
            if (is_collective(wait)) wait.missing = missing[{*wait.comm, standing.call}];
        }
    }
}

}  // namespace

std::string Standing::who() const {
    return rank ? fmt::format("rank {}", *rank) : fmt::format("{} (process {})", program, pid);
}

std::string Standing::fate() const {
    if (ending == "running") return "running";
    if (ending == "exit") return fmt::format("exited with status {}", status);
    if (ending == "abort") return fmt::format("aborted the job with code {}", status);
    if (ending == "signal") return fmt::format("died of {}", signal_name(static_cast<int>(status)));
    return "killed without notice (as by SIGKILL or a stack overflow)";
}

std::vector<Standing> read_standings(support::Database& profile) {
    support::Statement rows = profile.query(R"(
        SELECT t.id, p.rank, p.pid, p.program, n.name, p.ending, coalesce(p.exit_status, p.signal),
               p.finalized, p.end_ns, t.tid, t.name, t.kind = 'main', p.ending_thread IS t.id,
               f.name, s.caller, s.source_file, s.source_line, c.polling,
               max(0, t.end_ns - c.start_ns), c.more_awaited
        FROM threads t JOIN processes p ON p.id = t.process JOIN nodes n ON n.id = p.node
        LEFT JOIN open_calls c ON c.thread = t.id
        LEFT JOIN sites s ON s.id = c.site LEFT JOIN functions f ON f.id = s.function
        WHERE t.id IN (SELECT max(id) FROM threads WHERE kind = 'main' GROUP BY process)
           OR p.ending_thread IS t.id OR (c.thread NOT NULL AND t.kind IN ('created', 'orphan'))
        ORDER BY p.id, t.kind != 'main', t.id)");
    std::vector<Standing> standings;
    std::map<std::int64_t, std::size_t> places;
    while (rows.step()) {
        places[rows.integer(0)] = standings.size();
        standings.push_back(standing_in(rows));
    }
    support::Statement awaited = profile.query(R"(
        SELECT a.thread, a.kind, a.communicator, c.name, a.peer, a.tag
        FROM awaited a LEFT JOIN communicators c ON c.id = a.communicator)");
    while (awaited.step()) {
        const auto place = places.find(awaited.integer(0));
        if (place == places.end()) continue;
        standings[place->second].waits.push_back(
            {awaited.text(1), number_or_null<std::int64_t>(awaited, 2), awaited.text(3),
             number_or_null<std::uint32_t>(awaited, 4), number_or_null<std::int64_t>(awaited, 5)});
    }
    find_missing(standings, profile);
    return standings;
}

}  // namespace trace_run::output
