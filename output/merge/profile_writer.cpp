#include "output/merge/profile_writer.hpp"

#include <fmt/format.h>

#include "output/merge/call_sites.hpp"
#include "output/otf2/vocabulary.hpp"
#include "support/installation.hpp"
#include "support/profile_schema.hpp"
#include "support/shell.hpp"
#include "support/units.hpp"

namespace trace_run::output {
namespace {

using journal::Role;

template <class Value>
std::optional<Value> only_if(bool condition, const Value& value) {
    return condition ? std::optional(value) : std::nullopt;
}

template <class Enum, std::size_t Count>
std::string_view name_in(const std::array<std::string_view, Count>& names, Enum value) {
    return static_cast<std::size_t>(value) < Count ? names[static_cast<std::size_t>(value)]
                                                   : "unknown";
}

constexpr std::array<std::string_view, 38> role_names{"function",
                                                      "point_to_point",
                                                      "barrier",
                                                      "one_to_all",
                                                      "all_to_one",
                                                      "all_to_all",
                                                      "other_collective",
                                                      "one_sided",
                                                      "atomic",
                                                      "file_io",
                                                      "file_metadata",
                                                      "stream_io",
                                                      "stream_metadata",
                                                      "allocate",
                                                      "reallocate",
                                                      "deallocate",
                                                      "map",
                                                      "unmap",
                                                      "thread_create",
                                                      "thread_wait",
                                                      "lock",
                                                      "wait",
                                                      "gpu_launch",
                                                      "gpu_sync",
                                                      "overhead",
                                                      "kernel",
                                                      "copy",
                                                      "memset",
                                                      "push_pop",
                                                      "start_end",
                                                      "mark",
                                                      "frame",
                                                      "path_call",
                                                      "region",
                                                      "compiled_function",
                                                      "script_function",
                                                      "counter",
                                                      "pause"};
static_assert(role_names.size() == static_cast<std::size_t>(Role::pause) + 1);
constexpr std::array<std::string_view, 5> ending_names{"unknown", "exit", "signal", "abort",
                                                       "running"};
constexpr std::array<std::string_view, 6> thread_kinds{"main",    "created",  "orphan",
                                                       "library", "handlers", "gpu"};
constexpr std::array<std::string_view, 3> timer_kinds{"none", "posix", "perf"};
constexpr std::array<std::string_view, 4> awaited_kinds{"receive", "send", "collective", "window"};

std::string api_list(journal::ApiSet apis) {
    std::vector<std::string_view> names;
    for (auto api = journal::Api{}; journal::bit(api) <= apis;
         api = static_cast<journal::Api>(static_cast<int>(api) + 1)) {
        if ((apis & journal::bit(api)) != 0) names.push_back(journal::name_of(api));
    }
    return fmt::format("{}", fmt::join(names, ","));
}

struct Allocations {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
};

std::vector<Allocations> allocations_by_process(const Outline& outline, const Contents& contents) {
    std::vector<Allocations> all(outline.processes.size());
    for (const Thread& thread : contents.threads) {
        for (const Totals& totals : thread.totals) {
            const Role role = contents.functions[contents.sites[totals.site].function].role;
            if (role != Role::allocate && role != Role::reallocate) continue;
            all[thread.process].count += totals.calls;
            all[thread.process].bytes += totals.bytes_out;
        }
    }
    return all;
}

}  // namespace

ProfileWriter::ProfileWriter(support::Database& database, const Run& run,
                             const Communicators& communicators, const NamedPaths& paths,
                             GpuDevices& gpus, unwind::Symbolizer& symbolizer)
    : database_(database),
      run_(run),
      communicators_(communicators),
      paths_(paths),
      gpus_(gpus),
      symbolizer_(symbolizer) {
    // The file gets its name only when it is whole, so SQLite need not guard it.
    database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
    database.execute(std::string(support::profile_schema));
}

template <class... Values>
void ProfileWriter::insert(std::string_view table, const Values&... values) {
    auto statement = inserts_.find(table);
    if (statement == inserts_.end()) {
        const std::string sql = fmt::format("INSERT INTO {} VALUES ({})", table,
                                            fmt::join(std::vector(sizeof...(Values), '?'), ","));
        statement = inserts_.emplace(table, database_.prepare(sql)).first;
    }
    statement->second.run(values...);
}

std::uint32_t ProfileWriter::function_id(const Function& function) {
    return functions_.once(function, [&](std::uint32_t id) {
        insert("functions", id, shown_name(function), journal::name_of(function.api),
               name_in(role_names, function.role));
    });
}

std::uint32_t ProfileWriter::site_id(Member& member, std::uint32_t index) {
    if (member.sites[index] != none) return member.sites[index];
    const Site& own = member.contents.sites[index];
    const Function& function = member.contents.functions[own.function];
    const Module module = own.module != none ? member.contents.modules[own.module] : Module{};
    const std::uint32_t callee = function_id(function);
    return member.sites[index] =
               sites_.once({callee, modules_(module), own.address}, [&](std::uint32_t id) {
                   const unwind::Frame& caller = caller_at(symbolizer_, module, own.address);
                   insert("sites", id, callee, module.path, own.address, caller.function,
                          only_if(!caller.file.empty(), caller.file),
                          only_if(caller.line != 0, caller.line));
               });
}

std::optional<std::uint32_t> ProfileWriter::file_id(const Member& member, std::uint32_t index) {
    if (index == none) return std::nullopt;
    const std::string& path = member.contents.files[index];
    return files_.once(path, [&](std::uint32_t id) { insert("files", id, path); });
}

std::optional<std::uint32_t> ProfileWriter::comm_id(const Member& member, std::uint32_t index) {
    const std::uint32_t id = index < member.view.comms.size() ? member.view.comms[index] : none;
    if (id == none) return std::nullopt;
    comms_.insert(id);
    return id;
}

void ProfileWriter::add_processes(const Member& member) {
    const Outline& outline = member.outline;
    const bool is_rank = member.seat < run_.roster.ranks;
    const bool has_heap = (outline.apis & journal::bit(journal::Api::malloc)) != 0;
    const std::vector<Allocations> allocations = allocations_by_process(outline, member.contents);
    for (std::uint32_t index = 0; index < outline.processes.size(); ++index) {
        const Process& process = outline.processes[index];
        const Fate& fate = process.fate;
        const bool has_status = fate.kind == Fate::Kind::exit || fate.kind == Fate::Kind::abort;
        const auto heap = [&](std::int64_t amount) {
            return only_if(has_heap, std::max<std::int64_t>(amount, 0));
        };
        insert("processes", processes_ + index, only_if(is_rank, member.seat),
               only_if(is_rank, run_.roster.seats[member.seat].job),
               only_if(is_rank, outline.rank.rank), member.node, process.pid, process.parent_pid,
               fs::path(process.path).filename().native(),
               support::shell_command(process.arguments),
               run_.timeline.since_start_ns(member.node, process.start),
               run_.timeline.since_start_ns(member.node, process.end),
               name_in(ending_names, fate.kind), only_if(has_status, static_cast<int>(fate.status)),
               only_if(fate.kind == Fate::Kind::signal, fate.status),
               only_if(fate.thread != none, threads_ + fate.thread),
               only_if(is_rank, fate.finalized), only_if(has_heap, allocations[index].count),
               only_if(has_heap, allocations[index].bytes), heap(process.heap.peak_bytes),
               heap(process.heap.blocks), heap(process.heap.bytes));
    }
}

void ProfileWriter::add_totals(Member& member, const Thread& thread, std::uint32_t id) {
    const auto ns = [&](Ticks ticks) { return run_.timeline.duration_ns(member.node, ticks); };
    for (const Totals& totals : thread.totals) {
        insert("totals", id, site_id(member, totals.site), file_id(member, totals.file),
               totals.nested, totals.calls, totals.timed_calls, ns(totals.ticks),
               ns(std::min(totals.min_ticks, totals.max_ticks)), ns(totals.max_ticks),
               totals.bytes_out, totals.bytes_in, totals.waits, ns(totals.wait_ticks),
               totals.events);
    }
}

void ProfileWriter::add_path_totals(const Member& member, const Thread& thread, std::uint32_t id) {
    if (thread.timer != none) {
        const Timer& timer = member.contents.timers.at(thread.timer);
        insert("samplers", id, name_in(timer_kinds, timer.kind), timer.period_ns);
    }
    // The addresses of one source line are one path.
    std::map<std::uint32_t, PathTotals> sums;
    for (const PathTotals& own : thread.path_totals) sums[member.paths[own.path]].add(own);
    const auto ns = [&](Ticks ticks) { return run_.timeline.duration_ns(member.node, ticks); };
    for (const auto& [path, sum] : sums) {
        insert("path_totals", id, path, sum.samples, sum.cpu_ns, sum.calls, ns(sum.ticks),
               ns(sum.estimated_ticks), sum.bytes_out, sum.bytes_in);
    }
}

void ProfileWriter::add_paths() {
    for (std::uint32_t id = 0; id < paths_.routines().size(); ++id) {
        const Routine& routine = paths_.routines()[id];
        insert("routines", id, routine.name, routine.mangled, routine.module,
               only_if(!routine.file.empty(), routine.file),
               only_if(routine.line != 0, routine.line));
    }
    for (std::uint32_t id = 0; id < paths_.nodes().size(); ++id) {
        const std::uint32_t parent = paths_.nodes()[id].parent;
        const NamedPaths::Place& place = paths_.place_of(id);
        const bool is_call = place.function != none;
        insert("paths", id, only_if(parent != none, parent), only_if(!is_call, place.routine),
               only_if(is_call, is_call ? function_id(paths_.functions()[place.function]) : none),
               only_if(!place.file.empty(), place.file), only_if(place.line != 0, place.line),
               place.is_inlined);
    }
}

void ProfileWriter::add_gpu_totals(const Member& member) {
    for (const GpuTotals& totals : member.contents.gpu.totals) {
        const Function& function = member.contents.functions.at(totals.function);
        const bool is_work = journal::is_gpu_work(function.role);
        const auto ns = [&](std::uint64_t time) {
            return is_work ? time : run_.timeline.duration_ns(member.node, time);
        };
        const bool communicates = is_work && is_gpu_communication(function);
        insert("gpu_totals", processes_,
               only_if(is_work, is_work ? gpus_.own(member.outline, totals.device) : none),
               communicates ? "communication" : name_in(role_names, function.role),
               shown_name(function), totals.count, ns(totals.time), ns(totals.min_time),
               ns(totals.max_time), totals.bytes);
    }
    for (const GpuPeak& peak : member.contents.gpu.peaks) {
        insert("gpu_memory", processes_, gpus_.own(member.outline, peak.device), peak.bytes);
    }
}

void ProfileWriter::add_last_call(Member& member, const LastCall& call, std::uint32_t thread) {
    if (call.site == none) return;
    insert("open_calls", thread, site_id(member, call.site),
           run_.timeline.since_start_ns(member.node, call.start), call.is_polling,
           call.more_awaited);
    for (const journal::Awaited& awaited : call.awaited) {
        const std::uint32_t peer =
            awaited.peer >= 0 ? communicators_.peer(member.view, awaited.comm,
                                                    static_cast<std::uint32_t>(awaited.peer))
                              : none;
        insert("awaited", thread, name_in(awaited_kinds, awaited.kind),
               comm_id(member, awaited.comm), only_if(peer != none, peer),
               only_if(awaited.tag >= 0, awaited.tag));
    }
}

void ProfileWriter::add(std::uint32_t seat, const Contents& contents,
                        const Communicators::View& view, std::span<const std::uint32_t> paths,
                        std::uint32_t group) {
    const Outline& outline = run_.sources[run_.roster.seats[seat].source].outline;
    Member member{seat,
                  outline,
                  contents,
                  view,
                  paths,
                  run_.timeline.node_of(outline),
                  std::vector(contents.sites.size(), none)};
    add_processes(member);
    add_gpu_totals(member);
    for (const Thread& thread : contents.threads) {
        const bool has_events = group != none && thread.lane < outline.lanes.size();
        insert("threads", threads_, processes_ + thread.process, thread.tid,
               name_in(thread_kinds, thread.kind), thread.name,
               only_if(has_events, lane_location(thread.lane, group)),
               run_.timeline.since_start_ns(member.node, thread.start),
               run_.timeline.since_start_ns(member.node, thread.end));
        add_totals(member, thread, threads_);
        add_path_totals(member, thread, threads_);
        add_last_call(member, thread.last_call, threads_++);
    }
    for (const Unfreed& unfreed : contents.unfreed) {
        insert("unfreed", processes_ + unfreed.process, site_id(member, unfreed.site),
               unfreed.blocks, unfreed.bytes, unfreed.estimated);
    }
    processes_ += next_index(outline.processes);
}

void ProfileWriter::finish(std::span<const std::string> notes) {
    const Timeline& timeline = run_.timeline;
    journal::ApiSet apis = 0;
    bool is_profile = !run_.sources.empty();
    for (const Source& source : run_.sources) {
        apis |= source.outline.apis;
        is_profile &= source.outline.mode == journal::Mode::profile;
    }
    insert("run", support::version(), std::string_view(is_profile ? "profile" : "trace"),
           api_list(apis), timeline.start_unix_ns(), timeline.run_ns(), run_.events());
    for (const std::string& note : notes) insert("notes", note);
    for (std::uint32_t id = 0; id < timeline.nodes().size() && !run_.sources.empty(); ++id) {
        const Timeline::Node& node = timeline.nodes()[id];
        insert("nodes", id, node.domain.host,
               std::string_view(node.domain.counter ? "counter" : "monotonic"), node.wall_offset_ns,
               node.drift_ppb, node.uncertainty_ns);
    }
    for (const std::uint32_t id : comms_) {
        const Communicators::Comm& comm = communicators_.comms()[id];
        insert("communicators", id, comm.shown_name(),
               support::rank_list(communicators_.ranks_in(comm)));
    }
    add_paths();
    std::uint32_t gpu = 0;
    for (const GpuDevices::Device& device : gpus_.all()) {
        const auto known = [](const std::string& text) { return only_if(!text.empty(), text); };
        insert("gpus", gpu++, device.host, device.number, known(device.uuid),
               known(device.pci_address), known(device.model));
    }
    database_.execute("COMMIT");
}

}  // namespace trace_run::output
