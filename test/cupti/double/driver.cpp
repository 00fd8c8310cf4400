// libcuda: devices, contexts, streams, events, kernels and graphs.
#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "test/cupti/double/core.hpp"

namespace cuda_double {
namespace {

constexpr std::uint64_t launch_latency_ns = 4000;
constexpr std::uint64_t usual_kernel_ns = 3000;

struct State {
    std::mutex lock;
    std::map<CUdevice, CUcontext> primary;
    std::vector<CUstream> streams;
    std::uint32_t contexts = 0;
    std::uint32_t last_stream_id = 12;
    std::uint64_t backlog_since = 0;  // the first launch after the host last waited
};

// Never destroyed: CUDA is called from exit handlers.
State& state() {
    static auto& shared = *new State;
    return shared;
}

thread_local CUcontext current;

CUstream resolve(CUstream stream) { return stream != nullptr ? stream : current->default_stream; }

int visible_count() {
    return static_cast<int>(std::count_if(devices().begin(), devices().end(),
                                          [](const Device& each) { return each.is_visible; }));
}

std::uint64_t free_at(CUstream stream) {
    const std::lock_guard guard(state().lock);
    return resolve(stream)->free_at;
}

void wait_until(std::uint64_t time) {
    sleep_until(time);
    const std::lock_guard guard(state().lock);
    state().backlog_since = 0;
}

}  // namespace

CUcontext current_context() { return current; }

void enqueue(Operation operation, CUstream stream) {
    static const bool overlaps = number_option("overlap") != 0;
    static const bool has_backlog = number_option("backlog") != 0;
    stream = resolve(stream);
    if (stream->capture != nullptr) return stream->capture->nodes.push_back(operation);
    {
        const std::lock_guard guard(state().lock);
        const std::uint64_t duration = operation.end;
        if (state().backlog_since == 0) state().backlog_since = now();
        const std::uint64_t launched = has_backlog ? state().backlog_since : now();
        operation.start = overlaps ? std::max(launched - 50'000, stream->free_at - duration / 2)
                                   : std::max(launched + launch_latency_ns, stream->free_at);
        stream->free_at = operation.end = operation.start + duration;
    }
    operation.device = stream->context->device;
    operation.context = stream->context->id;
    operation.stream = stream->id;
    operation.correlation = current_correlation();
    if (operation.kind == Operation::Kind::kernel) migrate_to_device(operation.start);
    submit(operation);
}

void synchronise(CUstream stream) { wait_until(free_at(stream)); }

}  // namespace cuda_double

using namespace cuda_double;

CUresult cuInit(unsigned flags) {
    DRIVER_CALL(cuInit, flags);
    initialise();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
    DRIVER_CALL(cuDeviceGetCount, count);
    if (!is_initialised()) return call.returns(CUDA_ERROR_NOT_INITIALIZED);
    *count = visible_count();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    DRIVER_CALL(cuDeviceGet, device, ordinal);
    *device = ordinal;
    return call.returns(ordinal < visible_count() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE);
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
    DRIVER_CALL(cuDeviceGetUuid_v2, uuid, device);
    *uuid = devices().at(device).uuid;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* text, int size, CUdevice device) {
    DRIVER_CALL(cuDeviceGetPCIBusId, text, size, device);
    std::snprintf(text, size, "0000:%02X:00.0", 0x18 + 0x20 * devices().at(device).slot);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    DRIVER_CALL(cuDevicePrimaryCtxRetain, context, device);
    if (device >= visible_count()) return call.returns(CUDA_ERROR_INVALID_DEVICE);
    std::unique_lock guard(state().lock);
    CUcontext& primary = state().primary[device];
    if ((*context = primary) != nullptr) return CUDA_SUCCESS;
    *context = primary = new CUctx_st{++state().contexts, static_cast<std::uint32_t>(device)};
    const std::uint32_t id = primary->id == 1 ? default_stream_id : ++state().last_stream_id;
    state().streams.push_back(primary->default_stream = new CUstream_st{id, primary, now()});
    guard.unlock();
    if (Observer* cupti = current_observer()) cupti->context_created((*context)->id, device);
    notify(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, *context, nullptr);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
    DRIVER_CALL(cuDevicePrimaryCtxReset_v2, device);
    notify(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, current, nullptr);
    const std::lock_guard guard(state().lock);
    state().primary.erase(device);
    current = nullptr;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    DRIVER_CALL(cuCtxSetCurrent, context);
    current = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
    const DriverCall call(CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, "cuCtxSynchronize", nullptr);
    std::unique_lock guard(state().lock);
    std::uint64_t end = 0;
    for (CUstream stream : state().streams) {
        if (stream->context == current) end = std::max(end, stream->free_at);
    }
    guard.unlock();
    wait_until(end);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
    DRIVER_CALL(cuStreamCreate, stream, flags);
    const std::lock_guard guard(state().lock);
    state().streams.push_back(*stream = new CUstream_st{++state().last_stream_id, current, now()});
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream stream) {
    DRIVER_CALL(cuStreamDestroy_v2, stream);
    notify(CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING, current, stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    DRIVER_CALL(cuStreamSynchronize, stream);
    synchronise(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    DRIVER_CALL(cuStreamWaitEvent, stream, event, flags);
    const std::lock_guard guard(state().lock);
    resolve(stream)->free_at = std::max(resolve(stream)->free_at, event->time);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
    DRIVER_CALL(cuEventCreate, event, flags);
    *event = new CUevent_st{};
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    DRIVER_CALL(cuEventRecord, event, stream);
    event->time = free_at(stream);
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
    DRIVER_CALL(cuEventQuery, event);
    return call.returns(now() >= event->time ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY);
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void** arguments, void** extra) {
    DRIVER_CALL(cuLaunchKernel, kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared,
                stream, arguments, extra);
    const bool spins = std::strstr(kernel->name, "spin") != nullptr;
    enqueue(
        {.kind = Operation::Kind::kernel,
         .end = spins ? *static_cast<std::uint64_t*>(arguments[0]) : usual_kernel_ns,
         .name = kernel->name,
         .grid = {static_cast<int>(grid_x), static_cast<int>(grid_y), static_cast<int>(grid_z)},
         .block = {static_cast<int>(block_x), static_cast<int>(block_y), static_cast<int>(block_z)},
         .registers = 32,
         .dynamic_shared = shared},
        stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
    DRIVER_CALL(cuStreamBeginCapture_v2, stream, mode);
    stream->capture = new CUgraph_st;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
    DRIVER_CALL(cuStreamEndCapture, stream, graph);
    *graph = std::exchange(stream->capture, nullptr);
    return CUDA_SUCCESS;
}

// All nodes have the correlation id of this call.
CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
    DRIVER_CALL(cuGraphLaunch, graph, stream);
    for (Operation node : reinterpret_cast<CUgraph>(graph)->nodes) {
        node.graph = 2;
        enqueue(node, stream);
    }
    return CUDA_SUCCESS;
}
