#include "report/export/nsys_tables.hpp"

#include <fmt/core.h>

#include <array>

#include "journal/text.hpp"

namespace trace_run::report {
namespace {

// In the order of CUpti_ActivityMemcpyKind, which nsys's copyKind has too.
constexpr std::array<std::string_view, 11> copy_directions{
    "", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"};
constexpr std::array<std::string_view, 3> migration_directions{"HtoD", "DtoH", "DtoD"};
// nsys's ENUM_CUDA_MEM_KIND, which is not CUPTI's order.
constexpr std::array<std::string_view, 8> nsys_memory_kinds{
    "Pageable", "Pinned",        "Device",         "Array",
    "Managed",  "Device Static", "Managed Static", "Unknown"};
enum NvtxEventType { nvtx_mark = 34, nvtx_push_pop = 59, nvtx_start_end = 60 };

support::Database& with_nsys_tables(support::Database& database) {
    database.execute(fmt::format(
        R"(
        CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT NOT NULL);
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL ({0}, demangledName INTEGER NOT NULL,
            shortName INTEGER NOT NULL, mangledName INTEGER, gridX INTEGER, gridY INTEGER,
            gridZ INTEGER, blockX INTEGER, blockY INTEGER, blockZ INTEGER,
            registersPerThread INTEGER, staticSharedMemory INTEGER, dynamicSharedMemory INTEGER);
        CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY ({0}, bytes INTEGER, copyKind INTEGER NOT NULL,
            srcKind INTEGER, dstKind INTEGER);
        CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET ({0}, bytes INTEGER, memKind INTEGER);
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME ({1}, correlationId INTEGER,
            nameId INTEGER NOT NULL, returnValue INTEGER);
        CREATE TABLE OSRT_API ({1}, nameId INTEGER NOT NULL, returnValue INTEGER);
        CREATE TABLE NVTX_EVENTS (start INTEGER NOT NULL, end INTEGER, eventType INTEGER NOT NULL,
            text TEXT, textId INTEGER, globalTid INTEGER, domainId INTEGER);)",
        "start INTEGER NOT NULL, end INTEGER NOT NULL, deviceId INTEGER, contextId INTEGER, "
        "streamId INTEGER, correlationId INTEGER, globalPid INTEGER NOT NULL",
        "start INTEGER NOT NULL, end INTEGER NOT NULL, globalTid INTEGER NOT NULL"));
    return database;
}

support::Statement inserter(support::Database& database, std::string_view table, int columns) {
    std::string marks = "?";
    for (int column = 1; column < columns; ++column) marks += ", ?";
    return database.prepare(fmt::format("INSERT INTO {} VALUES ({})", table, marks));
}

std::int64_t copy_kind(std::string_view name) {
    const auto position = [name](const auto& directions, std::size_t first) {
        while (first < directions.size() && name.find(directions[first]) == std::string_view::npos)
            ++first;
        return static_cast<std::int64_t>(first % directions.size());
    };
    const bool migrates = name.find("Unified Memory") != std::string_view::npos;
    return migrates ? std::ssize(copy_directions) + position(migration_directions, 0)
                    : position(copy_directions, 1);
}

std::optional<std::int64_t> number_in(const auto& details, std::string_view name) {
    const auto found = details.find(name);
    if (found == details.end()) return std::nullopt;
    return static_cast<std::int64_t>(found->second.amount);
}

// "axpy" for "void blas::axpy<float>(int, float*)".
std::string_view short_kernel_name(std::string_view demangled) {
    // The last word that is outside all brackets, before the parameters.
    std::string_view word = demangled;
    std::size_t begin = 0;
    int depth = 0;
    for (std::size_t at = 0; at <= demangled.size(); ++at) {
        const char c = at < demangled.size() ? demangled[at] : ' ';
        if (std::string_view(" :<>()").find(c) == std::string_view::npos) continue;
        if (depth == 0 && at > begin) word = demangled.substr(begin, at - begin);
        depth += c == '<' || c == '(' ? 1 : c == '>' || c == ')' ? -1 : 0;
        begin = at + 1;
    }
    return demangled.ends_with(')') || demangled.ends_with('>') ? word : demangled;
}

}  // namespace

NsysTables::NsysTables(Trace& trace, support::Database& database)
    : trace_(trace),
      defs_(trace.definitions()),
      gpus_(defs_),
      lanes_(defs_.locations.size()),
      pids_(defs_.processes.size()),
      strings_(inserter(with_nsys_tables(database), "StringIds", 2)),
      kernels_(inserter(database, "CUPTI_ACTIVITY_KIND_KERNEL", 19)),
      copies_(inserter(database, "CUPTI_ACTIVITY_KIND_MEMCPY", 11)),
      memsets_(inserter(database, "CUPTI_ACTIVITY_KIND_MEMSET", 9)),
      runtime_calls_(inserter(database, "CUPTI_ACTIVITY_KIND_RUNTIME", 6)),
      system_calls_(inserter(database, "OSRT_API", 5)),
      ranges_(inserter(database, "NVTX_EVENTS", 7)) {}

std::int64_t NsysTables::global_pid(Index process) const {
    constexpr std::int64_t mask = (1 << 24) - 1;
    const std::int64_t node = defs_.processes[process].node % (1 << 15);
    return node << 48 | (pids_[process].value_or(process + 1) & mask) << 24;
}

std::int64_t NsysTables::global_tid(Index location) const {
    constexpr std::int64_t mask = (1 << 24) - 1;
    const Location& place = defs_.locations[location];
    const std::int64_t pid = global_pid(place.process);
    return pid | (lanes_[location].tid.value_or((pid >> 24) + place.thread) & mask);
}

std::int64_t NsysTables::string_id(std::string_view text) {
    if (const auto found = string_ids_.find(text); found != string_ids_.end()) return found->second;
    const auto id = std::ssize(string_ids_);
    string_ids_.emplace(text, id);
    strings_.run(id, text);
    return id;
}

NsysTables::Number NsysTables::memory_kind(const Details& details, std::string_view name) const {
    const auto found = details.find(name);
    if (found == details.end() || found->second.amount >= defs_.strings.size()) return std::nullopt;
    return std::find(nsys_memory_kinds.begin(), nsys_memory_kinds.end() - 1,
                     defs_.strings[found->second.amount]) -
           nsys_memory_kinds.begin();
}

void NsysTables::note_details(const Lane& lane) {
    LaneState& state = lanes_[lane.location];
    for (const Event& attribute : lane.attributes) {
        const std::string& name = defs_.attributes[attribute.ref];
        if (name == "ProcessId") pids_[lane.process] = attribute.amount;
        if (name == "ThreadId") state.tid = attribute.amount;
        if (!state.open.empty()) state.open.back()[name] = attribute;
    }
}

void NsysTables::enter(const Lane& lane, const Call& /*call*/) {
    lanes_[lane.location].open.emplace_back();
    note_details(lane);
}

void NsysTables::record(const Lane& lane, const Event& event) {
    LaneState& state = lanes_[lane.location];
    note_details(lane);
    if (defs_.locations[lane.location].kind != Location::Kind::stream) return;
    if (event.kind == Kind::parameter && !state.open.empty())
        state.open.back()[defs_.parameters[event.ref]] = event;
    if (!lane.stack.empty() && defs_.regions[lane.stack.back().region].is_gpu_copy) return;
    if (event.kind == Kind::rma_put || event.kind == Kind::rma_get) state.copies[event.id] = event;
    if (event.kind != Kind::rma_complete) return;
    if (const auto start = state.copies.extract(event.id)) add_bare_copy(lane, start.mapped());
}

void NsysTables::leave(const Lane& lane, const Call& call) {
    note_details(lane);
    const Details details = std::move(lanes_[lane.location].open.back());
    lanes_[lane.location].open.pop_back();
    if (!trace_.is_chosen(lane.location) || !trace_.selection().touches(call.enter, call.leave))
        return;
    const Region& region = defs_.regions[call.region];
    if (defs_.locations[lane.location].kind == Location::Kind::stream) {
        if (!region.is_gpu_idle) add_gpu_work(lane, call, details);
    } else if (region.api == "cuda" || region.api == "hip") {
        runtime_calls_.run(call.enter, call.leave, global_tid(lane.location),
                           number_in(details, "correlation id"), string_id(region.name),
                           number_in(details, "return value"));
    } else if (region.api == "io" || region.api == "osrt" || region.api == "pthread") {
        system_calls_.run(call.enter, call.leave, global_tid(lane.location), string_id(region.name),
                          std::nullopt);
    } else if (region.api == "nvtx") {
        add_range(lane, call);
    }
}

void NsysTables::add_gpu_work(const Lane& lane, const Call& call, const Details& details) {
    const Gpus::Stream& stream = gpus_.stream(lane.location);
    const Region& region = defs_.regions[call.region];
    const auto number = [&details](std::string_view name) { return number_in(details, name); };
    const Number own_stream = number("stream");
    const Time end = call.enter + number("GPU duration").value_or(call.leave - call.enter);
    const auto insert = [&](support::Statement& table, const auto&... more) {
        table.run(call.enter, end, stream.ordinal, stream.context,
                  own_stream ? own_stream : Number(stream.id), number("correlation id"),
                  global_pid(lane.process), more...);
    };
    if (region.is_gpu_copy && region.name.find("memset") != std::string::npos) {
        return insert(memsets_, number("bytes"), memory_kind(details, "target memory"));
    }
    if (region.is_gpu_copy) {
        return insert(copies_, number("bytes"), copy_kind(region.name),
                      memory_kind(details, "source memory"), memory_kind(details, "target memory"));
    }
    // Our traces leave out a value that is the usual one. Score-P's have only the products.
    const bool has_shape = number("grid x").has_value();
    const auto shape = [&](std::string_view name, std::int64_t usual) -> Number {
        return has_shape ? Number(number(name).value_or(usual)) : std::nullopt;
    };
    const std::int64_t demangled = string_id(region.name);
    const std::int64_t short_name = string_id(short_kernel_name(region.name));
    const std::int64_t mangled =
        string_id(region.canonical_name.empty() ? region.name : region.canonical_name);
    insert(kernels_, demangled, short_name, mangled,
           number(has_shape ? "grid x" : "blocks per grid"), shape("grid y", 1), shape("grid z", 1),
           number(has_shape ? "block x" : "threads per block"), shape("block y", 1),
           shape("block z", 1), number("registers per thread"), shape("static shared memory", 0),
           shape("dynamic shared memory", 0));
}

// As Score-P writes them: a get comes from the peer, and a put goes there.
void NsysTables::add_bare_copy(const Lane& lane, const Event& start) {
    if (!trace_.is_chosen(lane.location) || !trace_.selection().touches(start.time, lane.now))
        return;
    const Gpus::Stream& stream = gpus_.stream(lane.location);
    const bool stays =
        start.peer != none && defs_.locations[start.peer].kind == Location::Kind::stream;
    const std::string_view direction =
        !stays ? (start.kind == Kind::rma_get ? "HtoD" : "DtoH")
        : defs_.device_of(start.peer) == defs_.device_of(lane.location) ? "DtoD"
                                                                        : "PtoP";
    copies_.run(start.time, lane.now, stream.ordinal, stream.context, stream.id, std::nullopt,
                global_pid(lane.process), start.amount + start.extra, copy_kind(direction),
                std::nullopt, std::nullopt);
}

void NsysTables::add_range(const Lane& lane, const Call& call) {
    const Location& place = defs_.locations[lane.location];
    const bool is_on_thread = place.kind == Location::Kind::thread;
    const Index thread = is_on_thread ? lane.location : place.ranges_of;
    const std::string& name = defs_.regions[call.region].name;
    const NvtxEventType type = thread == none             ? nvtx_start_end
                               : call.leave == call.enter ? nvtx_mark
                                                          : nvtx_push_pop;
    const Index owner = thread != none ? thread : defs_.processes[lane.process].main_thread;
    ranges_.run(call.enter, type == nvtx_mark ? std::nullopt : Number(call.leave), int{type}, name,
                string_id(name), owner == none ? global_pid(lane.process) : global_tid(owner), 0);
}

}  // namespace trace_run::report
