// libcudart, shared or static. Like the real one it opens the driver by name at its first call, so
// nothing that is preloaded comes between the two.
#include <cuda_runtime_api.h>
#include <cupti.h>
#include <dlfcn.h>

#include <map>

#include "test/cupti/double/double.hpp"

namespace {

using cuda_double::ApiFrame;

template <class Function>
Function* find(const char* name) {
    static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (driver == nullptr) std::abort();
    return reinterpret_cast<Function*>(dlsym(driver, name));
}

#define DRIVER(name) find<decltype(name)>(#name)

thread_local int device;
thread_local bool has_context;

CUresult bind_context() {
    CUcontext context = nullptr;
    DRIVER(cuInit)(0);
    const CUresult result = DRIVER(cuDevicePrimaryCtxRetain)(&context, device);
    has_context = result == CUDA_SUCCESS;
    return has_context ? DRIVER(cuCtxSetCurrent)(context) : result;
}

// Always inlined, so that the API function is the caller of the callbacks.
template <class Work>
[[gnu::always_inline]] inline cudaError_t call(CUpti_CallbackId id, const char* name,
                                               const void* parameters, Work work) {
    static auto* const enter = find<decltype(cuda_double::cuda_double_enter)>("cuda_double_enter");
    static auto* const leave = find<decltype(cuda_double::cuda_double_leave)>("cuda_double_leave");
    ApiFrame frame{
        CUPTI_CB_DOMAIN_RUNTIME_API, id, {.functionName = name, .functionParams = parameters}};
    enter(frame);
    if (!has_context) bind_context();
    frame.result = work();
    leave(frame);
    return static_cast<cudaError_t>(frame.result);
}

CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }
CUdeviceptr* address_in(void** pointer) { return reinterpret_cast<CUdeviceptr*>(pointer); }

struct Configuration {
    dim3 grid, block;
    std::size_t shared;
    void* stream;
};
thread_local Configuration configuration;

// By the address of the host's stub.
std::map<const void*, CUfunc_st>& kernels() {
    static auto& all = *new std::map<const void*, CUfunc_st>;
    return all;
}

}  // namespace

#define EXPANDED(...) __VA_ARGS__
#define RUNTIME_CALL(function, version, arguments, work)                                 \
    const function##_##version##_params parameters{EXPANDED arguments};                  \
    return call(CUPTI_RUNTIME_TRACE_CBID_##function##_##version, #function, &parameters, \
                [&] { return work; })
#define PLAIN_RUNTIME_CALL(function, version, work)                                  \
    return call(CUPTI_RUNTIME_TRACE_CBID_##function##_##version, #function, nullptr, \
                [&] { return work; })

extern "C" {

// What the code from nvcc calls. From CUDA 13 on these have callbacks of their own.

#define LAUNCH(function, id)                                                                      \
    cudaError_t function(const void* kernel, dim3 grid, dim3 block, void** arguments,             \
                         std::size_t shared, cudaStream_t stream) {                               \
        const cudaLaunchKernel_v7000_params parameters{kernel,    grid,   block,                  \
                                                       arguments, shared, stream};                \
        return call(id, #function, &parameters, [&] {                                             \
            return DRIVER(cuLaunchKernel)(&kernels().at(kernel), grid.x, grid.y, grid.z, block.x, \
                                          block.y, block.z, shared, stream, arguments, nullptr);  \
        });                                                                                       \
    }
LAUNCH(cudaLaunchKernel, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000)
LAUNCH(__cudaLaunchKernel, 505)

void** __cudaRegisterFatBinary(void* /*code*/) { return new void*(); }
void __cudaRegisterFatBinaryEnd(void** /*module*/) {}
void __cudaUnregisterFatBinary(void** module) { delete module; }
char __cudaInitModule(void** /*module*/) { return 1; }

void __cudaRegisterFunction(void** /*module*/, const char* stub, char* /*code*/, const char* name) {
    kernels()[stub] = {name};
}

cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
    return call(504, "__cudaGetKernel", nullptr, [&] { return *kernel = stub, 0; });
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared, void* stream) {
    configuration = {grid, block, shared, stream};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared,
                                       void** stream) {
    *grid = configuration.grid;
    *block = configuration.block;
    *shared = configuration.shared;
    *stream = configuration.stream;
    return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t error) {
    return error == cudaSuccess ? "no error" : "error";
}

cudaError_t cudaGetLastError() { PLAIN_RUNTIME_CALL(cudaGetLastError, v3020, 0); }
cudaError_t cudaProfilerStart() { PLAIN_RUNTIME_CALL(cudaProfilerStart, v4000, 0); }
cudaError_t cudaProfilerStop() { PLAIN_RUNTIME_CALL(cudaProfilerStop, v4000, 0); }

cudaError_t cudaGetDeviceCount(int* count) {
    RUNTIME_CALL(cudaGetDeviceCount, v3020, (count), DRIVER(cuDeviceGetCount)(count));
}

cudaError_t cudaSetDevice(int chosen) {
    RUNTIME_CALL(cudaSetDevice, v3020, (chosen), (device = chosen, bind_context()));
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int which) {
    RUNTIME_CALL(cudaDeviceGetPCIBusId, v4010, (text, size, which),
                 DRIVER(cuDeviceGetPCIBusId)(text, size, which));
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int one, int other) {
    RUNTIME_CALL(cudaDeviceCanAccessPeer, v4000, (can, one, other), (*can = one != other, 0));
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
    RUNTIME_CALL(cudaDeviceEnablePeerAccess, v4000, (peer, flags), 0);
}

cudaError_t cudaDeviceSynchronize() {
    PLAIN_RUNTIME_CALL(cudaDeviceSynchronize, v3020, DRIVER(cuCtxSynchronize)());
}

cudaError_t cudaDeviceReset() {
    PLAIN_RUNTIME_CALL(cudaDeviceReset, v3020,
                       (has_context = false, DRIVER(cuDevicePrimaryCtxReset_v2)(device)));
}

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
    RUNTIME_CALL(cudaMalloc, v3020, (pointer, bytes),
                 DRIVER(cuMemAlloc_v2)(address_in(pointer), bytes));
}

cudaError_t cudaMallocHost(void** pointer, std::size_t bytes) {
    RUNTIME_CALL(cudaMallocHost, v3020, (pointer, bytes),
                 DRIVER(cuMemAllocHost_v2)(pointer, bytes));
}

cudaError_t cudaMallocManaged(void** pointer, std::size_t bytes, unsigned flags) {
    RUNTIME_CALL(cudaMallocManaged, v6000, (pointer, bytes, flags),
                 DRIVER(cuMemAllocManaged)(address_in(pointer), bytes, flags));
}

cudaError_t cudaFree(void* pointer) {
    RUNTIME_CALL(cudaFree, v3020, (pointer), DRIVER(cuMemFree_v2)(address_of(pointer)));
}

cudaError_t cudaMemcpy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind) {
    RUNTIME_CALL(cudaMemcpy, v3020, (target, source, bytes, kind),
                 DRIVER(cuMemcpy)(address_of(target), address_of(source), bytes));
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream) {
    RUNTIME_CALL(cudaMemcpyAsync, v3020, (target, source, bytes, kind, stream),
                 DRIVER(cuMemcpyAsync)(address_of(target), address_of(source), bytes, stream));
}

cudaError_t cudaMemcpyPeerAsync(void* target, int to, const void* source, int from,
                                std::size_t bytes, cudaStream_t stream) {
    RUNTIME_CALL(cudaMemcpyPeerAsync, v4000, (target, to, source, from, bytes, stream),
                 DRIVER(cuMemcpyAsync)(address_of(target), address_of(source), bytes, stream));
}

cudaError_t cudaMemsetAsync(void* target, int value, std::size_t bytes, cudaStream_t stream) {
    RUNTIME_CALL(cudaMemsetAsync, v3020, (target, value, bytes, stream),
                 DRIVER(cuMemsetD8Async)(address_of(target), value, bytes, stream));
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
    RUNTIME_CALL(
        cudaIpcGetMemHandle, v4010, (handle, pointer),
        DRIVER(cuIpcGetMemHandle)(reinterpret_cast<CUipcMemHandle*>(handle), address_of(pointer)));
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned flags) {
    RUNTIME_CALL(cudaIpcOpenMemHandle, v4010, (pointer, handle, flags),
                 DRIVER(cuIpcOpenMemHandle_v2)(address_in(pointer),
                                               __builtin_bit_cast(CUipcMemHandle, handle), flags));
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) {
    RUNTIME_CALL(cudaIpcCloseMemHandle, v4010, (pointer),
                 DRIVER(cuIpcCloseMemHandle)(address_of(pointer)));
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
    RUNTIME_CALL(cudaStreamCreate, v3020, (stream), DRIVER(cuStreamCreate)(stream, 0));
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    RUNTIME_CALL(cudaStreamDestroy, v5050, (stream), DRIVER(cuStreamDestroy_v2)(stream));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    RUNTIME_CALL(cudaStreamSynchronize, v3020, (stream), DRIVER(cuStreamSynchronize)(stream));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    RUNTIME_CALL(cudaStreamWaitEvent, v3020, (stream, event, flags),
                 DRIVER(cuStreamWaitEvent)(stream, event, flags));
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
    RUNTIME_CALL(cudaEventCreate, v3020, (event), DRIVER(cuEventCreate)(event, 0));
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    RUNTIME_CALL(cudaEventRecord, v3020, (event, stream), DRIVER(cuEventRecord)(event, stream));
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    RUNTIME_CALL(cudaEventQuery, v3020, (event), DRIVER(cuEventQuery)(event));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    RUNTIME_CALL(cudaStreamBeginCapture, v10000, (stream, mode),
                 DRIVER(cuStreamBeginCapture_v2)(stream, static_cast<CUstreamCaptureMode>(mode)));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    RUNTIME_CALL(cudaStreamEndCapture, v10000, (stream, graph),
                 DRIVER(cuStreamEndCapture)(stream, graph));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* ready, cudaGraph_t graph,
                                 unsigned long long flags) {
    RUNTIME_CALL(cudaGraphInstantiate, v12000, (ready, graph, flags),
                 (*ready = reinterpret_cast<cudaGraphExec_t>(graph), 0));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
    RUNTIME_CALL(cudaGraphLaunch, v10000, (graph, stream), DRIVER(cuGraphLaunch)(graph, stream));
}

}  // extern "C"
