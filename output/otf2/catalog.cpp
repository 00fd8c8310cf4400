#include "output/otf2/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "journal/paths.hpp"
#include "journal/text.hpp"
#include "output/otf2/vocabulary.hpp"

namespace trace_run::output {
namespace {

using Kind = LaneSummary::Kind;

std::string name_of(const LaneSummary& lane, std::uint32_t index, const Contents& contents) {
    if (lane.kind == Kind::heap) return "Per process metrics";
    if (index == 0) return lane.kind == Kind::shared ? "Master threads" : "Master thread";
    if (lane.kind == Kind::shared) return fmt::format("Pthread threads {}", index);
    const Thread& thread = contents.threads.at(lane.thread);
    if (thread.kind == journal::ThreadKind::handlers) return "Signal handlers";
    const std::string name = fmt::format(
        "{} thread {}", thread.kind == journal::ThreadKind::orphan ? "Orphan" : "Pthread", index);
    return thread.name.empty() ? name : fmt::format("{} ({})", name, thread.name);
}

bool is_entered(const Function& function) {
    using journal::Role;
    // The journal has one function that stands for all the compiled ones, and one for each
    // directive.
    const bool is_stand_in =
        (function.role == Role::compiled_function && function.name.starts_with("(compiled")) ||
        (function.is_directive() && function.name.find('@') == std::string::npos);
    return !journal::path::is_node(function.role) && function.role != Role::counter &&
           function.role != Role::pause && !is_stand_in;
}

// Empty if the part has no counter.
std::vector<std::uint32_t> map_metrics(Definitions& definitions, const Contents& contents) {
    std::vector<std::uint32_t> metrics;
    for (std::uint32_t index = 0; index < contents.functions.size(); ++index) {
        if (contents.functions[index].role != journal::Role::counter) continue;
        if (metrics.empty()) metrics = {heap_metric, gpu_memory_metric};
        metrics.resize(counter_metric(index));
        metrics.push_back(definitions.counter(contents.functions[index].name));
    }
    return metrics;
}

template <class Items>
std::vector<std::uint32_t> map_each(const Items& items, const auto& reference_of) {
    std::vector<std::uint32_t> references;
    references.reserve(items.size());
    for (const auto& item : items) references.push_back(reference_of(item));
    return references;
}

}  // namespace

Catalog::Catalog(Archive& archive, const ClockProperties& clock, const Communicators& communicators,
                 const NamedPaths& paths, GpuDevices& gpus, Locate locate, WriteLocal write_local)
    : archive_(archive),
      definitions_(archive, clock),
      contexts_(definitions_, paths),
      gpus_(definitions_, gpus),
      communicators_(communicators),
      locate_(std::move(locate)),
      write_local_(std::move(write_local)) {}

void Catalog::define_locations(const Member& member, std::uint32_t group) {
    std::uint32_t index = 0;
    for (const LaneSummary& lane : member.outline.lanes) {
        if (lane.is_of_gpus()) {
            ++index;
            continue;
        }
        const OTF2_LocationRef location = lane_location(index, group);
        const bool is_heap = lane.kind == Kind::heap;
        definitions_.write<OTF2_GlobalDefWriter_WriteLocation>(
            location, definitions_.string(name_of(lane, index++, member.contents)),
            is_heap ? OTF2_LOCATION_TYPE_METRIC : OTF2_LOCATION_TYPE_CPU_THREAD, lane.events,
            group);
        reuses_locations_ |= lane.kind == Kind::shared;
        if (is_heap) {
            definitions_.need_heap_metric();
            definitions_.write<OTF2_GlobalDefWriter_WriteMetricClassRecorder>(heap_metric,
                                                                              location);
        }
    }
}

std::vector<Catalog::Table> Catalog::tables_of(const Member& member, std::uint32_t group) {
    const Contents& contents = member.contents;
    if (!contents.command.empty()) definitions_.program_region(contents.command);
    if (!contents.files.empty() || !contents.handles.empty()) definitions_.need_io_paradigms();
    const auto place_of = [&](const Site& site) {
        const bool is_in_module = site.module != none;
        return definitions_.place(
            locate_(is_in_module ? contents.modules.at(site.module) : Module{}, site.address));
    };
    const auto region_of = [&](const Function& function) {
        return is_entered(function) ? definitions_.region(function) : 0;
    };
    const std::vector<std::uint32_t> comms = map_comms(member, group);
    const std::vector<std::uint32_t> files = map_each(
        std::span(contents.files).first(std::min(contents.files.size(), most_mapped_files)),
        [&](const std::string& path) { return definitions_.file(path); });
    return {
        {OTF2_MAPPING_STRING,
         map_each(contents.command,
                  [&](const std::string& word) { return definitions_.string(word); })},
        {OTF2_MAPPING_REGION, map_each(contents.functions, region_of)},
        {OTF2_MAPPING_INTERRUPT_GENERATOR,
         map_each(contents.timers, [&](const Timer& timer) { return definitions_.timer(timer); })},
        {OTF2_MAPPING_SOURCE_CODE_LOCATION, map_each(contents.sites, place_of)},
        {OTF2_MAPPING_METRIC, map_metrics(definitions_, contents)},
        {OTF2_MAPPING_COMM, comms},
        {OTF2_MAPPING_GROUP, map_groups(member)},
        {OTF2_MAPPING_RMA_WIN, map_windows(member)},
        {OTF2_MAPPING_IO_FILE, files},
        {OTF2_MAPPING_IO_HANDLE, map_handles(member, files, comms)},
    };
}

std::uint32_t Catalog::add(const Member& member) {
    const std::uint32_t group = location_groups_++;
    ranks_ += member.is_rank ? 1 : 0;
    definitions_.write<OTF2_GlobalDefWriter_WriteLocationGroup>(
        group, definitions_.string(member.name), OTF2_LOCATION_GROUP_TYPE_PROCESS,
        definitions_.node(member.outline.domain.host), OTF2_UNDEFINED_LOCATION_GROUP);
    if (member.outline.lanes.empty()) {
        const OTF2_LocationRef location = lane_location(0, group);
        definitions_.write<OTF2_GlobalDefWriter_WriteLocation>(
            location, definitions_.string("Master thread"), OTF2_LOCATION_TYPE_CPU_THREAD, 0U,
            group);
        archive_.close_events(archive_.open_events(location));
        write_local_({location});
        return group;
    }
    define_locations(member, group);
    gpus_.add(member.outline, member.contents, group);
    std::vector<Table> tables = tables_of(member, group);
    tables.push_back({OTF2_MAPPING_CALLING_CONTEXT, {}});
    std::vector<Table> of_streams = stream_tables(member, group, tables);
    for (std::uint32_t lane = 0; lane < member.outline.lanes.size(); ++lane) {
        const Kind kind = member.outline.lanes[lane].kind;
        std::vector<Table>& own = kind == Kind::gpu_stream ? of_streams : tables;
        own.back().references = contexts_.map(member.contents.contexts.at(lane), member.paths);
        const bool needs_tables = kind != Kind::heap && kind != Kind::gpu_memory;
        write_local_({lane_location(lane, group),
                      needs_tables ? own : std::vector<Table>(),
                      {member.offsets.begin(), member.offsets.end()}});
    }
    return group;
}

void Catalog::finish(bool has_all_communication, bool has_all_thread_links) {
    gpus_.finish(location_groups_);
    write_mpi_groups();
    write_comms();
    write_windows();
    write_handles();
    archive_.set_property("OTF2::MPI_COMMUNICATION_COMPLETE", has_all_communication);
    archive_.set_property("OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE", true);
    archive_.set_property("OTF2::THREAD_CREATE_WAIT_EVENT_COMPLETE", has_all_thread_links);
    // A lock that nobody else wanted is only counted.
    archive_.set_property("OTF2::THREAD_LOCK_EVENT_COMPLETE", thread_locations_.empty());
    archive_.set_property("OTF2::PTHREAD_LOCATION_REUSED", reuses_locations_);
    archive_.close();
}

void write_own_definitions(Archive& archive, const Summary& summary) {
    const Outline& outline = summary.outline;
    const Clock& clock = outline.clock;
    ClockProperties properties{
        .ticks_per_second = static_cast<std::uint64_t>(std::llround(1e9 / clock.ns_per_tick())),
        .start = never};
    for (const LaneSummary& lane : outline.lanes) {
        if (lane.events != 0) properties.start = std::min(properties.start, lane.first);
        properties.end = std::max(properties.end, lane.last);
    }
    properties.start = std::min(properties.start, properties.end);
    properties.start_unix_ns = clock.unix_ns(properties.start);

    // Listing the other ranks would make each archive grow with their number.
    MpiObjects alone = summary.contents.mpi;
    std::fill(alone.groups.begin(), alone.groups.end(), Group{{0, 0, 1}});
    for (output::Comm& comm : alone.comms) comm.remote_group = none;
    Communicators communicators;
    const Communicators::View view = communicators.add(alone, {0, 1}, 0);

    archive.begin_definitions(outline.longest_table);
    NamedPaths paths([](const Module& module, const PathNode& frame) {
        const std::string name = fmt::format("{}+{:#x}", journal::base_name(module.path),
                                             frame.address - frame.function_offset);
        return std::vector<unwind::Frame>{{name, name}};
    });
    GpuDevices gpus(std::array{&outline});
    Catalog catalog(
        archive, properties, communicators, paths, gpus,
        [](const Module& module, std::uint64_t address) {
            return SourcePlace{fmt::format("{}+{:#x}", module.path, address)};
        },
        [&](const LocalDefinitions& own) { write_local_definitions(archive, own); });
    const bool is_rank = outline.rank.size != 0;
    catalog.add({is_rank ? fmt::format("MPI Rank {}", outline.rank.rank) : "Process",
                 is_rank || !communicators.comms().empty(),
                 outline,
                 summary.contents,
                 view,
                 {},
                 paths.add(summary.contents)});
    catalog.finish(!is_rank, !outline.lacks_thread_links);
}

}  // namespace trace_run::output
