#include "cupti/api_calls.hpp"

#include <cstring>

#include "cupti/activity.hpp"
#include "cupti/api_functions.hpp"
#include "cupti/launches.hpp"

namespace trace_run::cupti {
namespace {

namespace event = journal::event;
using journal::gpu::Change;

// The runtime calls the driver; like any call within a call, that is the outer one's time.
struct Outermost {
    const ApiFunction* api = nullptr;
    std::uint32_t correlation = 0;
    std::uint32_t inner_calls = 0;
    bool is_hidden = false;
    event::CopyAddresses addresses{};
    ApiCall call{};
};

constinit thread_local Outermost outermost;

// Until memory of another process is mapped here, no copy can reach it.
constinit std::atomic<bool> has_imports{false};

// Both APIs have these layouts, for functions of the same name.
struct BatchParameters {
    const std::uint64_t* targets;
    const std::uint64_t* sources;
    const std::size_t* sizes;
    std::size_t count;
};
struct ExportParameters {
    const CUipcMemHandle* handle;
    std::uint64_t address;
};
struct ImportParameters {
    const std::uint64_t* address;
    CUipcMemHandle handle;
};

template <class Value>
Value parameter(const CUpti_CallbackData& data, std::size_t offset = 0) {
    Value value;
    std::memcpy(&value, static_cast<const char*>(data.functionParams) + offset, sizeof value);
    return value;
}

event::CopyAddresses addresses_of(const ApiFunction& api, const CUpti_CallbackData& data) {
    if (!has_imports.load(std::memory_order_relaxed) || data.functionParams == nullptr) return {};
    if (api.effect == Effect::copies) {
        const auto source = parameter<std::uint64_t>(data, api.source_offset);
        const auto target = parameter<std::uint64_t>(data);
        return {source, source, target, target};
    }
    if (api.effect != Effect::copies_batch) return {};
    const auto batch = parameter<BatchParameters>(data);
    if (batch.count == 0 || batch.sources == nullptr || batch.targets == nullptr) return {};
    const auto sources = std::minmax_element(batch.sources, batch.sources + batch.count);
    const auto targets = std::minmax_element(batch.targets, batch.targets + batch.count);
    return {*sources.first, *sources.second, *targets.first, *targets.second};
}

std::uint64_t hash_of(const CUipcMemHandle& handle) {
    return journal::hash_text({handle.reserved, sizeof handle.reserved}) | 1;
}

// Two processes that name one handle mean one allocation, whatever each calls its device.
void record_sharing(Effect effect, const CUpti_CallbackData& data) {
    event::GpuMemory memory{.device = journal::gpu::unknown};
    if (effect == Effect::exports) {
        const auto given = parameter<ExportParameters>(data);
        if (library.cuptiGetDeviceId(data.context, &memory.device) != CUPTI_SUCCESS) {
            memory.device = journal::gpu::unknown;
        }
        memory.change = Change::exported;
        memory.address = given.address;
        memory.handle = hash_of(*given.handle);
    } else if (effect == Effect::imports) {
        const auto given = parameter<ImportParameters>(data);
        memory.change = Change::imported;
        memory.address = *given.address;
        memory.handle = hash_of(given.handle);
        has_imports = true;
    } else {
        memory.change = Change::import_closed;
        memory.address = parameter<std::uint64_t>(data);
    }
    record_memory_now(memory);
}

std::uint32_t awaited_stream(const ApiFunction& api, const CUpti_CallbackData& data) {
    std::uint32_t id = 0;
    auto* stream = parameter<CUstream>(data);
    return library.cuptiGetStreamIdEx(data.context, stream, api.has_own_default_stream ? 1 : 0,
                                      &id) == CUPTI_SUCCESS
               ? id + 1
               : 0;
}

// The runtime keeps all three in the frame of the API function, but not every function has
// parameters, and a result is promised only at the exit.
const void* local_of(const CUpti_CallbackData& data) {
    if (data.functionParams != nullptr) return data.functionParams;
    return data.functionReturnValue != nullptr ? data.functionReturnValue : data.correlationData;
}

void enter(Outermost& open, const ApiFunction& api, const CUpti_CallbackData& data) {
    const bool is_inner = open.api != nullptr;
    if (is_inner) {
        ++open.inner_calls;
    } else {
        open.api = &api;
        open.correlation = data.correlationId;
        open.addresses = {};
        if (api.effect == Effect::resumes) table->resume();
        table->enter(open.call, api.function, local_of(data));
    }
    // Buffers of a context that is gone are never completed.
    if (api.effect == Effect::resets && !is_inner) library.cuptiActivityFlushAll(0);
    if (api.function.role != journal::Role::gpu_launch) return;
    if (table->is_paused()) return launches.add({data.correlationId, Launch::in_pause});
    if (open.addresses.target_low == 0) open.addresses = addresses_of(api, data);
    const bool is_news =
        is_inner ? data.correlationId != open.correlation : open.addresses.target_low != 0;
    if (is_news) launches.add({data.correlationId, open.correlation, open.addresses});
}

Effect leave(Outermost& open, const CUpti_CallbackData& data) {
    const ApiFunction& api = *std::exchange(open.api, nullptr);
    // The two APIs agree on these values.
    const auto* returned = static_cast<const CUresult*>(data.functionReturnValue);
    const bool has_result = api.effect != Effect::none && returned != nullptr;
    const bool has_worked = has_result && *returned == CUDA_SUCCESS && is_active;
    const bool has_parameters = has_worked && data.functionParams != nullptr;
    event::GpuCall link{open.correlation};
    if (has_parameters && api.effect == Effect::awaits_stream) {
        link.awaited_stream = awaited_stream(api, data);
    }
    if (has_parameters && api.effect >= Effect::exports && api.effect <= Effect::closes_import) {
        record_sharing(api.effect, data);
    }
    const bool is_empty_poll =
        api.effect == Effect::polls && has_result && *returned == CUDA_ERROR_NOT_READY;
    table->leave(open.call, is_empty_poll ? Outcome::not_ready : Outcome::done,
                 api.function.role != journal::Role::function ? &link : nullptr);
    if (api.effect == Effect::pauses) table->pause();
    return has_worked ? api.effect : Effect::none;
}

}  // namespace

Effect on_api_call(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const CUpti_CallbackData& data) {
    Outermost& open = outermost;
    const bool is_entry = data.callbackSite == CUPTI_API_ENTER;
    if (open.is_hidden || (!is_active && open.api == nullptr)) return Effect::none;
    const ApiFunction* api = api_function(domain, id, data.functionName);
    if (api == nullptr) return Effect::none;
    if (is_entry) {
        enter(open, *api, data);
    } else if (api == open.api &&
               (open.inner_calls == 0 || data.correlationId == open.correlation)) {
        open.inner_calls = 0;
        return leave(open, data);
    } else if (open.inner_calls != 0) {
        --open.inner_calls;
    }
    // What is left is the end of the call in which the driver loaded this module.
    return Effect::none;
}

void abandon_api_call() {
    if (std::exchange(outermost.api, nullptr) != nullptr) {
        table->leave(outermost.call, Outcome::done, nullptr);
    }
}

void hide_api_calls() { outermost.is_hidden = true; }

}  // namespace trace_run::cupti
