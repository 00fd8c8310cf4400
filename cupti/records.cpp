#include "cupti/records.hpp"

#include "cupti/devices.hpp"
#include "cupti/launches.hpp"

namespace trace_run::cupti {
namespace {

namespace event = journal::event;
namespace gpu = journal::gpu;
using journal::Role;

static_assert(static_cast<int>(gpu::Memory::managed_static) ==
              CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC);

struct Direction {
    const char* name;
    bool is_from_host = false;
    bool is_to_host = false;
};

// By CUpti_ActivityMemcpyKind. A is an array on a device.
constexpr std::array<Direction, 11> directions{{
    {"[CUDA memcpy]"},
    {"[CUDA memcpy HtoD]", true},
    {"[CUDA memcpy DtoH]", false, true},
    {"[CUDA memcpy HtoA]", true},
    {"[CUDA memcpy AtoH]", false, true},
    {"[CUDA memcpy AtoA]"},
    {"[CUDA memcpy AtoD]"},
    {"[CUDA memcpy DtoA]"},
    {gpu::local_copy_name.data()},
    {"[CUDA memcpy HtoH]", true, true},
    {gpu::peer_copy_name.data()},
}};
static_assert(directions.size() == CUPTI_ACTIVITY_MEMCPY_KIND_PTOP + 1);

const Direction& direction_of(std::uint8_t kind) {
    return directions[kind < directions.size() ? kind : 0];
}

gpu::Memory memory_of(unsigned kind) {
    return static_cast<gpu::Memory>(kind <= CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC ? kind : 0);
}

template <class Record>
const Record& as(const CUpti_Activity& record) {
    return reinterpret_cast<const Record&>(record);
}

}  // namespace

std::uint32_t RecordReader::name_of(Role role, const char* text) {
    KnownName& known = names_[preload::spread(reinterpret_cast<std::uintptr_t>(text), name_bits)];
    if (known.text != text) known = {text, table->name(role, {}, bounded(text))};
    return known.id;
}

void RecordReader::add(Work& work, std::uint64_t start, std::uint64_t end) {
    const std::optional<std::uint64_t> start_ns = clock_.convert(start);
    const std::optional<std::uint64_t> end_ns = clock_.convert(end);
    if (!start_ns || !end_ns || *end_ns < *start_ns) {
        ++incomplete_;
        return;
    }
    work.when.start_ns = *start_ns;
    work.when.duration_ns = *end_ns - *start_ns;
    table->add_work(work);
}

template <class Record>
void RecordReader::add(const Record& record, std::uint32_t name, Work work) {
    const Launch launch = launches.find(record.correlationId);
    if (launch.recorded_as == Launch::in_pause) return;
    work.when = {
        name,          record.deviceId, record.contextId, record.streamId, launch.recorded_as,
        record.graphId};
    if (work.transfer != nullptr && launch.addresses.target_low != 0) {
        work.addresses = &launch.addresses;
    }
    add(work, record.start, record.end);
}

void RecordReader::read(const CUpti_ActivityKernel9& kernel) {
    const auto size = [](std::int32_t value) { return static_cast<std::uint32_t>(value); };
    const event::KernelShape shape{size(kernel.gridX),
                                   size(kernel.gridY),
                                   size(kernel.gridZ),
                                   size(kernel.blockX),
                                   size(kernel.blockY),
                                   size(kernel.blockZ),
                                   kernel.registersPerThread,
                                   size(kernel.staticSharedMemory),
                                   size(kernel.dynamicSharedMemory)};
    const char* name = kernel.name != nullptr ? kernel.name : "(unnamed kernel)";
    add(kernel, name_of(Role::kernel, name), {.shape = &shape});
}

void RecordReader::read(const CUpti_ActivityMemcpy5& copy) {
    const Direction& direction = direction_of(copy.copyKind);
    // This record has no field for a peer.
    const std::uint32_t device =
        copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_PTOP ? gpu::unknown : copy.deviceId;
    const event::GpuTransfer transfer{copy.bytes, memory_of(copy.srcKind), memory_of(copy.dstKind),
                                      direction.is_from_host ? gpu::host : device,
                                      direction.is_to_host ? gpu::host : device};
    add(copy, name_of(Role::gpu_copy, direction.name), {.transfer = &transfer});
}

void RecordReader::read(const CUpti_ActivityMemcpyPtoP4& copy) {
    event::GpuTransfer transfer{copy.bytes, memory_of(copy.srcKind), memory_of(copy.dstKind),
                                copy.srcDeviceId, copy.dstDeviceId};
    // Peers are two devices, so one of these numbers is not this process's.
    if (copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_PTOP && copy.srcDeviceId == copy.dstDeviceId) {
        const bool is_pushed = copy.srcContextId == copy.contextId;
        (is_pushed ? transfer.target_device : transfer.source_device) = gpu::unknown;
    }
    add(copy, name_of(Role::gpu_copy, direction_of(copy.copyKind).name), {.transfer = &transfer});
}

void RecordReader::read(const CUpti_ActivityMemset4& memset) {
    const event::GpuTransfer transfer{memset.bytes, gpu::Memory::other,
                                      memory_of(memset.memoryKind), gpu::unknown, memset.deviceId};
    add(memset, name_of(Role::gpu_memset, "[CUDA memset]"), {.transfer = &transfer});
}

void RecordReader::read(const CUpti_ActivityUnifiedMemoryCounter2& migration) {
    event::GpuTransfer transfer{migration.value, gpu::Memory::managed, gpu::Memory::managed,
                                migration.srcId, migration.dstId};
    const char* name = "[CUDA Unified Memory memcpy DtoD]";
    switch (migration.counterKind) {
        case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
            name = "[CUDA Unified Memory memcpy HtoD]";
            transfer.source_device = gpu::host;
            break;
        case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
            name = "[CUDA Unified Memory memcpy DtoH]";
            transfer.target_device = gpu::host;
            break;
        case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD: break;
        default: return;
    }
    const std::uint32_t device =
        transfer.target_device != gpu::host ? transfer.target_device : transfer.source_device;
    Work work{
        {name_of(Role::gpu_copy, name), device, gpu::unknown, gpu::migrations}, nullptr, &transfer};
    add(work, migration.start, migration.end != 0 ? migration.end : migration.start);
}

void RecordReader::read(const CUpti_ActivityMemory3& memory) {
    const std::optional<std::uint64_t> time_ns = clock_.convert(memory.timestamp);
    if (!time_ns) {
        ++incomplete_;
        return;
    }
    const bool is_release =
        memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
    table->add_memory({is_release ? gpu::Change::freed : gpu::Change::allocated,
                       memory_of(memory.memoryKind), memory.deviceId, *time_ns, memory.address,
                       memory.bytes});
}

void RecordReader::read(const CUpti_Activity& record) {
    switch (record.kind) {
        case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return read(as<CUpti_ActivityKernel9>(record));
        case CUPTI_ACTIVITY_KIND_MEMCPY: return read(as<CUpti_ActivityMemcpy5>(record));
        case CUPTI_ACTIVITY_KIND_MEMCPY2: return read(as<CUpti_ActivityMemcpyPtoP4>(record));
        case CUPTI_ACTIVITY_KIND_MEMSET: return read(as<CUpti_ActivityMemset4>(record));
        case CUPTI_ACTIVITY_KIND_MEMORY2: return read(as<CUpti_ActivityMemory3>(record));
        case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
            return read(as<CUpti_ActivityUnifiedMemoryCounter2>(record));
        case CUPTI_ACTIVITY_KIND_DEVICE: return describe_device(as<CUpti_ActivityDevice4>(record));
        case CUPTI_ACTIVITY_KIND_CONTEXT: {
            const auto& context = as<CUpti_ActivityContext>(record);
            return table->define(
                journal::definition::GpuContext{context.contextId, context.nullStreamId});
        }
        default: return;  // the program may have enabled other kinds
    }
}

}  // namespace trace_run::cupti
