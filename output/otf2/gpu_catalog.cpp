#include "output/otf2/gpu_catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "output/otf2/vocabulary.hpp"

namespace trace_run::output {
namespace {

using journal::gpu::Named;

constexpr std::array<std::string_view, memory_kind_count> memory_kind_names{
    "Unknown", "Pageable", "Pinned",        "Device",
    "Array",   "Managed",  "Device Static", "Managed Static"};

std::string_view given_name(const GpuContents& contents, Named kind, std::uint32_t id) {
    for (const GpuName& name : contents.names) {
        if (name.kind == kind && name.id == id) return name.text;
    }
    return {};
}

std::string with_name(std::string text, std::string_view name) {
    return name.empty() ? std::move(text) : fmt::format("{} {}", text, name);
}

std::string with_layer(std::string text, std::uint32_t layer) {
    return layer == 0 ? std::move(text) : fmt::format("{} (overlap {})", text, layer);
}

std::string stream_name(const GpuLane& lane, std::uint32_t device, const GpuContents& contents) {
    const std::string stream = lane.stream == journal::gpu::migrations ? "unified memory"
                               : lane.stream == journal::gpu::unknown  ? "other streams"
                                                                      : std::to_string(lane.stream);
    return with_layer(with_name(fmt::format("CUDA[{}:{}]", device, stream),
                                given_name(contents, Named::stream, lane.stream)),
                      lane.layer);
}

}  // namespace

void GpuCatalog::define_ranges(const GpuLane& lane, std::uint64_t events, std::uint32_t group) {
    const bool is_pushed = lane.thread_lane != none;
    const std::string name =
        !is_pushed ? with_layer("NVTX start/end", lane.layer)
        : lane.thread_lane == 0
            ? with_name("NVTX", lane.domain) + " of master thread"
            : fmt::format("{} of thread {}", with_name("NVTX", lane.domain), lane.thread_lane);
    const OTF2_LocationRef location = lane_location(lane.lane, group);
    definitions_.write<OTF2_GlobalDefWriter_WriteLocation>(
        location, definitions_.string(name), OTF2_LOCATION_TYPE_CPU_THREAD, events, group);
    definitions_.write<OTF2_GlobalDefWriter_WriteLocationProperty>(
        location, definitions_.string("NVTX ranges of"), OTF2_TYPE_UINT64,
        OTF2_AttributeValue{.uint64 = is_pushed ? lane_location(lane.thread_lane, group)
                                                : OTF2_UNDEFINED_LOCATION});
}

void GpuCatalog::add(const Outline& outline, const Contents& contents, std::uint32_t group) {
    const GpuContents& gpu = contents.gpu;
    const std::size_t first_context = contexts_.size();
    // Memory and migrations belong to no context, and go into the device's first.
    std::vector<GpuLane> lanes = gpu.lanes;
    std::stable_partition(lanes.begin(), lanes.end(),
                          [](const GpuLane& lane) { return lane.context != none; });
    for (const GpuLane& lane : lanes) {
        const LaneSummary& summary = outline.lanes.at(lane.lane);
        if (summary.kind == LaneSummary::Kind::ranges) {
            define_ranges(lane, summary.events, group);
            continue;
        }
        const std::uint32_t device = devices_.own(outline, lane.device);
        if (const auto name = given_name(gpu, Named::device, lane.device); !name.empty()) {
            device_names_[device] = name;
        }
        auto context = std::find_if(contexts_.begin() + static_cast<std::ptrdiff_t>(first_context),
                                    contexts_.end(), [&](const GpuContext& each) {
                                        return each.device == device &&
                                               (each.id == lane.context || lane.context == none);
                                    });
        if (context == contexts_.end()) {
            const std::string name = lane.context == none
                                         ? "CUDA Context"
                                         : with_name(fmt::format("CUDA Context {}", lane.context),
                                                     given_name(gpu, Named::context, lane.context));
            context =
                contexts_.insert(context, {group, device, lane.context, definitions_.string(name)});
        }
        const std::uint32_t number = devices_.all()[device].number;
        const bool is_stream = summary.kind == LaneSummary::Kind::gpu_stream;
        const bool is_default =
            std::any_of(gpu.contexts.begin(), gpu.contexts.end(), [&](const auto& each) {
                return each.id == lane.context && each.default_stream == lane.stream;
            });
        context->locations.push_back(
            {lane_location(lane.lane, group),
             definitions_.string(is_stream ? stream_name(lane, number, gpu)
                                           : fmt::format("CUDA[{}] memory", number)),
             is_stream, summary.events, is_default});
    }
}

std::vector<std::uint32_t> GpuCatalog::strings(const Outline& outline,
                                               const GpuContents& contents) {
    std::vector<std::uint32_t> references;
    for (const std::string_view name : memory_kind_names)
        references.push_back(definitions_.string(name));
    for (const GpuRoute& route : contents.routes) {
        for (const GpuEnd& end : {route.source, route.target}) {
            const std::uint32_t device = devices_.at_end(outline, contents, end);
            references.push_back(
                definitions_.string(device != none ? devices_.all()[device].identity
                                    : end.device == journal::gpu::host ? "host"
                                                                       : "unknown"));
        }
    }
    return references;
}

OTF2_SystemTreeNodeRef GpuCatalog::define_device(std::uint32_t index) {
    const GpuDevices::Device& device = devices_.all()[index];
    // Not the bare number, as Score-P has it: ViTE aborts on a node named "0".
    const OTF2_SystemTreeNodeRef node =
        definitions_.device(device.host, fmt::format("GPU {}", device.number));
    for (const auto& [name, value] :
         std::initializer_list<std::pair<const char*, std::string_view>>{
             {"Identity", device.identity},
             {"UUID", device.uuid},
             {"Device name", device.model},
             {"PCI address", device.pci_address},
             {"NVTX name", device_names_[index]}}) {
        if (value.empty()) continue;
        definitions_.write<OTF2_GlobalDefWriter_WriteSystemTreeNodeProperty>(
            node, definitions_.string(name), OTF2_TYPE_STRING,
            OTF2_AttributeValue{.stringRef = definitions_.string(value)});
    }
    return node;
}

void GpuCatalog::define_location(const Location& location, std::uint32_t group) {
    definitions_.write<OTF2_GlobalDefWriter_WriteLocation>(
        location.reference, location.name,
        location.is_stream ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM : OTF2_LOCATION_TYPE_METRIC,
        location.events, group);
    if (!location.is_stream) {
        definitions_.need_gpu_memory_metric();
        definitions_.write<OTF2_GlobalDefWriter_WriteMetricClassRecorder>(gpu_memory_metric,
                                                                          location.reference);
    }
    if (location.is_default) {
        definitions_.write<OTF2_GlobalDefWriter_WriteLocationProperty>(
            location.reference, definitions_.string("CUDA_NULL_STREAM"), OTF2_TYPE_STRING,
            OTF2_AttributeValue{.stringRef = definitions_.string("yes")});
    }
}

void GpuCatalog::finish(std::uint32_t first_free_group) {
    std::vector<std::uint32_t> order(devices_.all().size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) {
        const std::vector<GpuDevices::Device>& all = devices_.all();
        return std::tie(all[a].host, all[a].number) < std::tie(all[b].host, all[b].number);
    });
    std::vector<OTF2_SystemTreeNodeRef> nodes(order.size());
    for (const std::uint32_t device : order) nodes[device] = define_device(device);
    for (const GpuContext& context : contexts_) {
        const std::uint32_t group = first_free_group++;
        definitions_.write<OTF2_GlobalDefWriter_WriteLocationGroup>(
            group, context.name, OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, nodes[context.device],
            context.process);
        for (const Location& location : context.locations) define_location(location, group);
    }
}

}  // namespace trace_run::output
