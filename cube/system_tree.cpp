#include "cube/system_tree.hpp"

#include <fmt/core.h>

namespace trace_run::cube {
namespace {

// Every row of the file has a value for each location, so a run of very many short processes or
// threads must not have a location for each. Past these numbers the shortest share one.
constexpr std::int64_t most_other_processes = 512;
constexpr std::int64_t most_threads = 512;

// A process's `seat` is its id, or -1 if it shares a group; a thread's `lane` is its id, or -1.
constexpr std::string_view threads_in_order = R"(
    WITH seated AS (
        SELECT *, CASE WHEN rank IS NOT NULL OR
                            row_number() OVER (PARTITION BY rank IS NULL
                                               ORDER BY start_ns - end_ns, id) <= {}
                       THEN id ELSE -1 END AS seat
        FROM processes),
    everyone AS (
        SELECT id, process, kind, name, start_ns, end_ns FROM threads WHERE kind != 'gpu'
        UNION SELECT {}, process, 'gpu', 'CUDA[' || number || ']', 0, 0
              FROM gpu_totals JOIN gpus ON gpus.id = gpu)
    SELECT threads.id, threads.kind, threads.name,
           max(0, min(threads.end_ns, {}) - max(threads.start_ns, {})), seated.program,
           coalesce(nodes.name, ''), seated.rank, seated.pid, seat,
           CASE WHEN seat >= 0 AND
                     row_number() OVER (PARTITION BY process
                                        ORDER BY threads.kind != 'gpu',
                                                 threads.start_ns - threads.end_ns, threads.id) <= {}
                THEN threads.id ELSE -1 END AS lane
    FROM everyone AS threads JOIN seated ON seated.id = threads.process
    LEFT JOIN nodes ON nodes.id = seated.node
    ORDER BY seated.node, seated.rank IS NULL, seated.rank, seat < 0, seat, lane < 0, lane)";

enum ThreadColumn {
    id_column,
    kind_column,
    name_column,
    life_column,
    program_column,
    host_column,
    rank_column,
    pid_column,
    seat_column,
    lane_column,
};

Group group_of(const support::Statement& thread, std::int64_t& next_number) {
    const std::string host = thread.text(host_column);
    if (!thread.is_null(rank_column)) {
        const std::int64_t rank = thread.integer(rank_column);
        return {fmt::format("MPI Rank {}", rank), "process", host, rank};
    }
    return {thread.integer(seat_column) < 0
                ? "Short processes"
                : fmt::format("Process {} ({})", thread.integer(pid_column),
                              thread.text(program_column)),
            "process", host, next_number++};
}

std::string location_name(const support::Statement& thread, std::size_t number) {
    if (thread.integer(lane_column) < 0) return "Short threads";
    const std::string kind = thread.text(kind_column);
    if (kind == "main" && number == 0) return "Master thread";
    if (kind == "handlers") return "Signal handlers";
    std::string name = thread.text(name_column);
    if (kind == "gpu") return name;
    return fmt::format("{} thread {}{}", kind == "orphan" ? "Orphan" : "Pthread", number,
                       name.empty() ? "" : fmt::format(" ({})", name));
}

}  // namespace

std::map<std::int64_t, ThreadPlace> describe_system(const Query& query, Period period,
                                                    Anchor& anchor) {
    support::Statement ranks = query("SELECT coalesce(max(rank) + 1, 0) FROM processes");
    std::int64_t next_number = ranks.step() ? ranks.integer(0) : 0;
    std::map<std::int64_t, ThreadPlace> places;
    std::int64_t seat = 0;
    std::int64_t lane = 0;
    std::size_t first_location = 0;
    for (auto row = query(fmt::format(threads_in_order, most_other_processes, id_of_gpu_thread,
                                      period.to_ns, period.from_ns, most_threads));
         row.step();) {
        const bool is_gpu = row.text(kind_column) == "gpu";
        const bool is_new_group = anchor.groups.empty() || row.integer(seat_column) != seat ||
                                  row.text(host_column) != anchor.groups.back().host;
        if (is_new_group) {
            anchor.groups.push_back(group_of(row, next_number));
            first_location = anchor.locations.size();
        }
        if (is_new_group || row.integer(lane_column) != lane) {
            anchor.locations.push_back(
                {location_name(row, anchor.locations.size() - first_location),
                 is_gpu && row.integer(lane_column) >= 0 ? "accelerator" : "thread",
                 static_cast<Index>(anchor.groups.size() - 1)});
        }
        seat = row.integer(seat_column);
        lane = row.integer(lane_column);
        // Signal handlers run in the time of the thread that they interrupt. A library's own
        // threads mostly sleep, unrecorded, and their lives would pass for time in the program.
        const bool has_time =
            row.text(kind_column) != "handlers" && row.text(kind_column) != "library";
        places[row.integer(id_column)] = {static_cast<Index>(anchor.locations.size() - 1),
                                          row.text(program_column),
                                          has_time ? row.real(life_column) : 0, is_gpu};
    }
    return places;
}

}  // namespace trace_run::cube
