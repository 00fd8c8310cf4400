// A test double of the CUDA driver, the runtime and CUPTI, built on their real headers. No kernel
// runs: each piece of work is given a time on its stream, and waiting for it takes that long. A
// kernel with "spin" in its name lasts as many nanoseconds as its first argument says.
//
// The variable CUDA_DOUBLE lists what else it does, as in "gpus=4,hidden=plain,overlap":
//
//   gpus=N        so many on each node (1); CUDA_VISIBLE_DEVICES chooses among them
//   hidden=HOW    a hidden peer is `listed` as an invisible device, has an `unlisted` number, an
//                 `invalid` one, the same as the `own` device, or the copy is a `plain` DtoD
//   overlap       work starts before its predecessor on the stream has ended, and before its launch
//   backlog       all work between two waits counts as launched with the first, as by a host that
//                 is never held up
//   wrap          correlation ids wrap around soon
//   inner-ids     the driver's calls within the runtime's have correlation ids of their own
//   silent=N      every Nth call of the runtime has no callbacks
//   version=N     the record sizes of this CUPTI: 18 (12.1), 26 (12.8), 130001 or 130100
//   real=PATH     this real libcupti steps through the buffers
//   records=N     a buffer is full at so many
//   drop=N        every Nth kernel's record is dropped
//   subscribe=E, enable=E, unified=E   these calls fail with error E
//   fatal=N       CUPTI shuts itself down within the Nth call of the runtime
//
// A client that breaks CUPTI's contract ends the process with status 70.
#pragma once

#include <cuda.h>
#include <cupti_callbacks.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cuda_double {

inline constexpr std::uint32_t default_stream_id = 7;

// "1" for a word without a value, and empty for one that is not there.
std::string option(std::string_view name);
long number_option(std::string_view name, long otherwise = 0);

[[noreturn]] void violation(const char* what);

// The wall clock, as in CUPTI's records.
std::uint64_t now();
void sleep_until(std::uint64_t time);

struct Device {
    std::uint32_t id;  // the ordinal; hidden devices come after the visible ones
    std::uint32_t slot;
    bool is_visible;
    CUuuid uuid;
};
const std::vector<Device>& devices();

// Something that CUPTI may have a record of. Kinds of copies and memory have CUPTI's values.
struct Operation {
    enum class Kind { kernel, copy, peer_copy, memset, migration, allocation, release };

    Kind kind;
    std::uint64_t start, end;
    std::uint32_t device, context, stream, correlation, graph;
    const char* name;
    int grid[3], block[3];
    std::uint32_t registers, static_shared, dynamic_shared;
    std::uint64_t bytes, address;
    std::uint32_t copy_kind, source_memory, target_memory;
    std::uint32_t source_device, target_device, source_context, target_context;
};

// libcupti's view of the driver.
class Observer {
public:
    virtual void callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) = 0;
    virtual void context_created(std::uint32_t context, std::uint32_t device) = 0;
    virtual void operation(const Operation& operation) = 0;

protected:
    ~Observer() = default;
};
void observe(Observer* observer);
void submit(const Operation& operation);
bool is_initialised();

// Whether this thread is in a callback of CUPTI's, where CUDA must not be called.
bool& is_in_callback();

// On the stack of the API function, as it is in the real runtime.
struct ApiFrame {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    CUpti_CallbackData data;
    std::uint64_t clients_word;
    int result;
    bool is_silent;
    bool is_outermost;
    std::uint32_t outer_correlation;
};

extern "C" {
// The runtime finds these with dlsym. A correlation id is chosen unless `frame` has one.
void cuda_double_enter(ApiFrame& frame);
void cuda_double_leave(ApiFrame& frame);
}

}  // namespace cuda_double

// What the handles point to.
struct CUctx_st {
    std::uint32_t id;
    std::uint32_t device;
    CUstream default_stream;
};
struct CUgraph_st {
    std::vector<cuda_double::Operation> nodes;
};
struct CUstream_st {
    std::uint32_t id;
    CUcontext context;
    std::uint64_t free_at;
    CUgraph capture;
};
struct CUevent_st {
    std::uint64_t time;
};
struct CUfunc_st {
    const char* name;
};
