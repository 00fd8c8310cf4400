// What the injected library does for the CUDA module. The module knows CUPTI and NVTX, the library
// knows the journal, and this table is all that they share.
#pragma once

#include <variant>

#include "journal/definitions.hpp"
#include "journal/format.hpp"
#include "preload/function.hpp"

namespace trace_run::cupti {

using journal::Ticks;

// A call of the runtime or the driver, between CUPTI's two callbacks. Null `thread`: not recorded.
struct ApiCall {
    const preload::Function* function;
    const void* caller;
    void* thread;
    std::uintptr_t frame;
    std::uint32_t depth;
};

enum class Outcome : std::uint8_t { done, not_ready };

// An NVTX range, from its beginning until its end.
struct Range {
    Ticks start;
    std::uint32_t name;
    std::uint32_t domain;
    bool is_event;  // the journal has its beginning
};

// A piece of work on a GPU, with the details that apply to it.
struct Work {
    journal::event::GpuWork when;
    const journal::event::KernelShape* shape = nullptr;
    const journal::event::GpuTransfer* transfer = nullptr;
    const journal::event::CopyAddresses* addresses = nullptr;
};

using Fact = std::variant<journal::definition::GpuDevice, journal::definition::GpuContext,
                          journal::definition::GpuName, journal::definition::GpuLosses,
                          journal::definition::Note>;

struct Table {
    std::size_t size = sizeof(Table);

    bool (*traces)(journal::Api api);
    journal::ClockPoint (*read_clocks)();
    void (*define)(const Fact& fact);
    // The journal's number for a kernel, a kind of copy or a range: "domain:text", or just the
    // text.
    std::uint32_t (*name)(journal::Role role, std::string_view domain, std::string_view text);

    // Runs `work` as one call of the tracer's own, which hides what it allocates and starts.
    void (*run_as_overhead)(void (*work)());
    // `rescue` runs when the process is about to end or exec, perhaps in a signal handler.
    void (*on_leaving)(void (*rescue)());

    bool (*is_paused)();
    void (*pause)();
    void (*resume)();

    // `local` points into the stack frame of the API function, if it is not null.
    void (*enter)(ApiCall& call, const preload::Function& function, const void* local);
    void (*leave)(const ApiCall& call, Outcome outcome, const journal::event::GpuCall* link);

    // Each is given the calling thread's open ranges, the outermost first.
    void (*push)(Range* open, std::size_t count);  // the last is new
    void (*pop)(Range* open, std::size_t count, std::size_t index);
    void (*mark)(Range* open, std::size_t count, const Range& mark);
    void (*start)(Range& range, std::uint64_t id);
    void (*end)(const Range& range, std::uint64_t id);

    // For one thread at a time. A batch begins with the clocks.
    void (*add_clocks)(const journal::ClockPoint& clocks);
    void (*add_work)(const Work& work);
    void (*add_memory)(const journal::event::GpuMemory& memory);
};

// The injected library exports a `const Table` under this name.
inline constexpr const char* table_symbol = "trace_run_cuda_table";

}  // namespace trace_run::cupti
