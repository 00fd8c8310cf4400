// The work of the GPUs, from trace-run's records and from Score-P's.
#pragma once

#include <array>
#include <functional>

#include "report/gpu/devices.hpp"
#include "report/reading/trace.hpp"

namespace trace_run::report {

struct GpuOperation {
    enum class Kind : std::uint8_t { kernel, copy, memset };

    Kind kind = Kind::kernel;
    bool is_communication = false;  // a kernel of NCCL's
    Index location = none;
    Index device = none;
    std::string_view name;
    Time start = 0;
    Time end = 0;
    Time duration = 0;  // as the GPU measured it
    std::uint32_t correlation = 0;
    std::optional<std::uint32_t> stream;

    // Grid, block, registers, static and dynamic shared memory; zeros if they were not recorded.
    std::array<std::uint32_t, 9> shape{};

    std::uint64_t bytes = 0;
    Index source = Gpus::unknown;
    Index target = Gpus::unknown;
    Index source_memory = none;  // in Definitions::strings
    Index target_memory = none;
};

// Passes on the work of the chosen processes, stream after stream, whatever its time.
class OperationReader final : public Visitor {
public:
    using Take = std::function<void(const GpuOperation&)>;

    OperationReader(const Definitions& definitions, const Gpus& gpus, Take take);

    void enter(const Lane& lane, const Call& call) override;
    void leave(const Lane& lane, const Call& call) override;
    void record(const Lane& lane, const Event& event) override;

private:
    enum Field : std::uint8_t {
        shape_end = 9,
        gpu_start = shape_end,
        gpu_duration,
        correlation,
        stream,
        bytes,
        source_device,
        target_device,
        source_memory,
        target_memory,
        other
    };

    [[nodiscard]] GpuOperation begin_at(const Lane& lane) const;
    [[nodiscard]] bool is_stream(const Lane& lane) const;

    const Definitions& defs_;
    const Gpus& gpus_;
    Take take_;
    std::vector<Field> fields_;                 // by attribute
    std::vector<std::optional<Time>> origins_;  // by process: the trace's start on the GPUs' clock
    GpuOperation open_;
    std::optional<Time> own_start_;
    std::map<std::uint64_t, GpuOperation> transfers_;  // Score-P's, by matching id
};

// Reads the trace for them, and passes on those that reach into the selection.
void read_operations(Trace& trace, const Gpus& gpus, const OperationReader::Take& take);

}  // namespace trace_run::report
