#include "report/gpu/operations.hpp"

#include <algorithm>

#include "journal/gpu.hpp"

namespace trace_run::report {
namespace {

// In the order of OperationReader::Field.
constexpr std::array<std::string_view, 18> field_names{"grid x",
                                                       "grid y",
                                                       "grid z",
                                                       "block x",
                                                       "block y",
                                                       "block z",
                                                       "registers per thread",
                                                       "static shared memory",
                                                       "dynamic shared memory",
                                                       "GPU start",
                                                       "GPU duration",
                                                       "correlation id",
                                                       "stream",
                                                       "bytes",
                                                       "source device",
                                                       "target device",
                                                       "source memory",
                                                       "target memory"};

// The GPU's own times are used as long as they stay this near to the trace's clock.
constexpr Time greatest_drift = 5000;

}  // namespace

OperationReader::OperationReader(const Definitions& definitions, const Gpus& gpus, Take take)
    : defs_(definitions),
      gpus_(gpus),
      take_(std::move(take)),
      origins_(definitions.processes.size()) {
    static_assert(field_names.size() == other);
    for (const std::string& name : definitions.attributes) {
        fields_.push_back(static_cast<Field>(
            std::find(field_names.begin(), field_names.end(), name) - field_names.begin()));
    }
}

bool OperationReader::is_stream(const Lane& lane) const {
    return defs_.locations[lane.location].kind == Location::Kind::stream;
}

GpuOperation OperationReader::begin_at(const Lane& lane) const {
    const Gpus::Stream& place = gpus_.stream(lane.location);
    return {
        .location = lane.location, .device = place.device, .start = lane.now, .stream = place.id};
}

void OperationReader::enter(const Lane& lane, const Call& call) {
    if (!is_stream(lane)) return;
    open_ = begin_at(lane);
    open_.name = defs_.regions[call.region].name;
    if (defs_.regions[call.region].is_gpu_copy) {
        open_.kind =
            open_.name == "[CUDA memset]" ? GpuOperation::Kind::memset : GpuOperation::Kind::copy;
    }
    open_.is_communication = journal::gpu::is_nccl(open_.name);
    own_start_.reset();
    for (const Event& attribute : lane.attributes) {
        const Field field = attribute.ref < fields_.size() ? fields_[attribute.ref] : other;
        const auto number = static_cast<std::uint32_t>(attribute.amount);
        const bool is_text = attribute.detail == static_cast<std::uint8_t>(ValueType::string) &&
                             number < defs_.strings.size();
        const auto device = [&] {
            return is_text ? gpus_.named(defs_.strings[number]) : Gpus::unknown;
        };
        const auto time = static_cast<Time>(attribute.amount % Selection::far);
        switch (field) {
            case gpu_start: own_start_ = time; break;
            case gpu_duration: open_.duration = time; break;
            case correlation: open_.correlation = number; break;
            case stream: open_.stream = number; break;
            case bytes: open_.bytes = attribute.amount; break;
            case source_device: open_.source = device(); break;
            case target_device: open_.target = device(); break;
            case source_memory: open_.source_memory = is_text ? number : none; break;
            case target_memory: open_.target_memory = is_text ? number : none; break;
            case other: break;
            default: open_.shape[field] = number;
        }
    }
    // Sizes of 1 are left out.
    constexpr std::size_t dimensions = 6;
    for (std::size_t index = 0; open_.shape[0] != 0 && index < dimensions; ++index) {
        open_.shape[index] = std::max(open_.shape[index], 1U);
    }
}

void OperationReader::leave(const Lane& lane, const Call& call) {
    if (!is_stream(lane) || open_.location != lane.location) return;
    if (defs_.regions[call.region].is_gpu_idle) return;
    open_.end = call.leave;
    if (own_start_) {
        std::optional<Time>& origin = origins_[lane.process];
        if (!origin) origin = *own_start_ - call.enter;
        const auto near = [&](Time own, Time shown) {
            return std::clamp(own - *origin, shown - greatest_drift, shown + greatest_drift);
        };
        open_.start = near(*own_start_, call.enter);
        open_.end = near(*own_start_ + open_.duration, call.leave);
    } else {
        open_.duration = open_.end - open_.start;
    }
    take_(open_);
    open_.location = none;
}

// Score-P's copies are transfers outside any region.
void OperationReader::record(const Lane& lane, const Event& event) {
    if (!is_stream(lane) || (!lane.stack.empty() && open_.kind == GpuOperation::Kind::copy)) return;
    if (event.kind == Kind::rma_get || event.kind == Kind::rma_put) {
        GpuOperation copy = begin_at(lane);
        const bool is_device =
            event.peer != none && defs_.locations[event.peer].kind == Location::Kind::stream;
        const Index remote = is_device ? gpus_.stream(event.peer).device : Gpus::host;
        const bool gets = event.kind == Kind::rma_get;
        copy.kind = GpuOperation::Kind::copy;
        copy.bytes = event.amount + event.extra;
        copy.source = gets ? remote : copy.device;
        copy.target = gets ? copy.device : remote;
        copy.name = !is_device              ? (gets ? "[CUDA memcpy HtoD]" : "[CUDA memcpy DtoH]")
                    : remote == copy.device ? journal::gpu::local_copy_name
                                            : journal::gpu::peer_copy_name;
        transfers_[event.id] = copy;
    } else if (event.kind == Kind::rma_complete) {
        const auto begun = transfers_.extract(event.id);
        if (begun.empty() || begun.mapped().location != lane.location) return;
        GpuOperation& copy = begun.mapped();
        copy.end = lane.now;
        copy.duration = copy.end - copy.start;
        take_(copy);
    }
}

void read_operations(Trace& trace, const Gpus& gpus, const OperationReader::Take& take) {
    OperationReader reader(trace.definitions(), gpus, [&](const GpuOperation& operation) {
        if (trace.selection().touches(operation.start, operation.end)) take(operation);
    });
    trace.read(Trace::Order::location, Trace::Scope::streams, {&reader});
}

}  // namespace trace_run::report
