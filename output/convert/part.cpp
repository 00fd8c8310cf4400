#include "output/convert/part.hpp"

#include <algorithm>

#include "output/otf2/catalog.hpp"
#include "output/summary_file.hpp"

namespace trace_run::output {
namespace {

constexpr std::uint32_t fewest_own_lanes = 32;
constexpr std::size_t most_heap_points = std::size_t{1} << 16;

}  // namespace

Part::Part(std::filesystem::path folder, Use use) : folder_(std::move(folder)), use_(use) {}

Callee Part::callee(const Site& site) {
    return {sites(site), site.function, functions[site.function].api};
}

Lane& Part::add_lane(LaneSummary::Kind kind, std::uint32_t thread) {
    if (!archive_) archive_.emplace(folder_);
    return lanes_.emplace_back(
        *archive_, static_cast<std::uint32_t>(lanes_.size()), kind, thread,
        is_sampled() ? std::optional<Contexts>(std::in_place, paths, functions) : std::nullopt);
}

Lane& Part::lane_for(std::uint32_t thread, std::uint32_t slot, std::uint32_t job_size) {
    using Kind = LaneSummary::Kind;
    if (lanes_.empty()) add_lane(is_shared() ? Kind::shared : Kind::thread, none);
    if (summary.contents.threads[thread].kind == journal::ThreadKind::main) return lanes_.front();
    const std::uint32_t own_lanes =
        std::max(fewest_own_lanes, ample_locations / std::max(job_size, 1U));
    if (!is_shared() && lanes_.size() < own_lanes) return add_lane(Kind::thread, thread);
    Lane*& lane = slot_lanes_[slot];
    if (lane == nullptr) lane = &add_lane(Kind::shared, thread);
    return *lane;
}

Lane& Part::side_lane(LaneSummary::Kind kind) {
    if (lanes_.empty()) add_lane(LaneSummary::Kind::thread, none);
    return add_lane(kind, none);
}

void Part::thread_ended(Lane& lane) {
    if (lane.index() != 0 && lane.summary().kind == LaneSummary::Kind::thread) lane.close();
}

// Threads are converted chunk by chunk, so their points come in no order.
void Part::sort_heap_points() {
    std::stable_sort(heap_points_.begin(), heap_points_.end(),
                     [](const HeapPoint& a, const HeapPoint& b) { return a.time < b.time; });
}

// When there are too many, each stretch of time keeps its highest point and its last.
void Part::add_heap_point(Ticks time, std::uint64_t bytes) {
    heap_points_.push_back({time, bytes});
    if (heap_points_.size() < most_heap_points) return;
    sort_heap_points();
    const Ticks stretch =
        (heap_points_.back().time - heap_points_.front().time) / (most_heap_points / 4) + 1;
    std::vector<HeapPoint> kept;
    for (auto first = heap_points_.begin(); first != heap_points_.end();) {
        const auto end = std::find_if(first, heap_points_.end(), [&](const HeapPoint& point) {
            return point.time - first->time >= stretch;
        });
        const auto highest = std::max_element(
            first, end, [](const HeapPoint& a, const HeapPoint& b) { return a.bytes < b.bytes; });
        kept.push_back(*highest);
        if (highest + 1 != end) kept.push_back(*(end - 1));
        first = end;
    }
    heap_points_ = std::move(kept);
}

void Part::write_heap_lane() {
    if (heap_points_.empty() || lanes_.empty()) return;
    sort_heap_points();
    Lane& lane = add_lane(LaneSummary::Kind::heap, none);
    const OTF2_Type type = OTF2_TYPE_UINT64;
    for (const HeapPoint& point : heap_points_) {
        const OTF2_MetricValue value{.unsigned_int = point.bytes};
        lane.write<OTF2_EvtWriter_Metric>(point.time, heap_metric, std::uint8_t{1}, &type, &value);
    }
}

void Part::finish_paths() {
    Contents& contents = summary.contents;
    Outline& outline = summary.outline;
    contents.timers = timers.list();
    contents.paths = paths.nodes();
    for (const Lane& lane : lanes_) {
        std::vector<CallingContext>& contexts = contents.contexts.emplace_back();
        if (lane.contexts()) contexts = lane.contexts()->all();
        outline.longest_table = std::max(outline.longest_table, contexts.size());
    }
    if (paths.is_full()) {
        outline.notes.push_back(
            "the stacks have more than " + std::to_string(PathTree::most_nodes) +
            " distinct frames; later ones end at the last frame that was known");
    }
}

Summary Part::finish() {
    write_heap_lane();
    Contents& contents = summary.contents;
    for (Lane& lane : lanes_) {
        lane.close();
        summary.outline.lanes.emplace_back(lane.summary()).bytes =
            std::filesystem::file_size(archive::event_file(folder_, lane_location(lane.index())));
    }
    contents.functions = functions.list();
    contents.modules = modules.list();
    contents.sites = sites.list();
    contents.files = files.list();
    summary.outline.longest_table = std::max(
        {contents.command.size(), contents.sites.size(),
         std::size_t{counter_metric(next_index(contents.functions))}, contents.handles.size(),
         std::min(contents.files.size(), most_mapped_files), contents.mpi.comms.size(),
         contents.mpi.groups.size(), contents.mpi.windows.size(), lanes_.size(),
         std::size_t{route_string(next_index(contents.gpu.routes), false)}});
    finish_paths();
    if (archive_) write_own_definitions(*archive_, summary);
    if (!folder_.empty()) {
        std::filesystem::create_directories(folder_);
        save_summary(folder_, summary);
    }
    return std::move(summary);
}

}  // namespace trace_run::output
