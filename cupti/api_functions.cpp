#include "cupti/api_functions.hpp"

#include <cupti.h>

#include <mutex>

namespace trace_run::cupti {
namespace {

using journal::Role;

constexpr std::size_t most_ids = 2048;

struct Entry {
    std::atomic<bool> is_known{false};
    ApiFunction description{};
};

constinit std::array<std::array<Entry, most_ids>, 2> entries{};
constinit Lock entries_lock;

struct Rule {
    std::string_view stem;  // what follows "cu" or "cuda", without a version
    Effect effect;
    std::size_t source_offset = 0;
};

constexpr std::size_t second = offsetof(cuMemcpyDtoDAsync_v2_params, srcDevice);
constexpr std::size_t third = offsetof(cuMemcpyPeerAsync_params, srcDevice);
static_assert(offsetof(cuMemcpyAsync_params, src) == second &&
              offsetof(cudaMemcpyAsync_v3020_params, src) == second &&
              offsetof(cudaMemcpyPeerAsync_v4000_params, src) == third);

constexpr std::array<Rule, 26> rules{{
    {"Memcpy", Effect::copies, second},
    {"MemcpyAsync", Effect::copies, second},
    {"MemcpyDtoD", Effect::copies, second},
    {"MemcpyDtoDAsync", Effect::copies, second},
    {"MemcpyPeer", Effect::copies, third},
    {"MemcpyPeerAsync", Effect::copies, third},
    {"MemcpyBatchAsync", Effect::copies_batch},
    {"GraphLaunch", Effect::launches},
    {"GraphUpload", Effect::launches},
    {"StreamSynchronize", Effect::awaits_stream},
    {"EventQuery", Effect::polls},
    {"StreamQuery", Effect::polls},
    {"MallocManaged", Effect::allocates_managed},
    {"MemAllocManaged", Effect::allocates_managed},
    {"IpcGetMemHandle", Effect::exports},
    {"IpcOpenMemHandle", Effect::imports},
    {"IpcCloseMemHandle", Effect::closes_import},
    {"DeviceReset", Effect::resets},
    {"ThreadExit", Effect::resets},
    {"DevicePrimaryCtxReset", Effect::resets},
    {"CtxDestroy", Effect::resets},
    {"ProfilerStop", Effect::pauses},
    {"ProfilerStart", Effect::resumes},
    // These three are the beginnings of many names.
    {"Launch*", Effect::launches},
    {"Memcpy*", Effect::launches},
    {"Memset*", Effect::launches},
}};

Rule rule_for(std::string_view stem) {
    for (const Rule& rule : rules) {
        std::string_view start = rule.stem;
        const bool is_family = start.ends_with('*');
        if (is_family) start.remove_suffix(1);
        if (is_family ? stem.starts_with(start) : stem == start) return rule;
    }
    return {stem, stem.starts_with("MemPrefetch") ? Effect::launches : Effect::none};
}

// The runtime's "_v7000" and the marks of per-thread default streams are not in any source.
std::string_view without_build_marks(std::string_view name) {
    const std::size_t mark = name.rfind("_v");
    constexpr std::size_t shortest_mark = sizeof "_v3020" - 1;
    if (mark != std::string_view::npos && name.size() - mark >= shortest_mark &&
        name.find_first_not_of("0123456789", mark + 2) == std::string_view::npos) {
        name.remove_suffix(name.size() - mark);
    }
    if (name.ends_with("_ptsz") || name.ends_with("_ptds")) name.remove_suffix(sizeof "_ptsz" - 1);
    return name;
}

void describe(ApiFunction& api, std::string_view given) {
    // From CUDA 13 on, that is what <<<...>>> becomes.
    if (given.starts_with("__cudaLaunch")) given.remove_prefix(2);
    if (given.starts_with("__")) return;
    api.name << without_build_marks(given.empty() ? "(unknown CUDA call)" : given);
    std::string_view rest = api.name.view();
    journal::take_front(rest, rest.starts_with("cuda") ? 4 : 2);
    const std::string_view stem = journal::take_until(rest, '_');
    const Rule rule = rule_for(stem);
    const bool launches = rule.effect >= Effect::launches && rule.effect <= Effect::copies_batch;
    const Role role = launches                        ? Role::gpu_launch
                      : stem.ends_with("Synchronize") ? Role::gpu_sync
                                                      : Role::function;
    api.function = {api.name.c_str(), journal::Api::cuda, role};
    api.effect = rule.effect;
    api.source_offset = static_cast<std::uint8_t>(rule.source_offset);
    api.has_own_default_stream = given.find("_ptsz") != std::string_view::npos;
}

}  // namespace

const ApiFunction* api_function(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const char* name) {
    if (id >= most_ids) return nullptr;
    Entry& entry = entries[domain == CUPTI_CB_DOMAIN_RUNTIME_API ? 1 : 0][id];
    if (!entry.is_known.load(std::memory_order_acquire)) [[unlikely]] {
        const std::lock_guard guard(entries_lock);
        if (!entry.is_known) describe(entry.description, bounded(name));
        entry.is_known = true;
    }
    return entry.description.function.name != nullptr ? &entry.description : nullptr;
}

}  // namespace trace_run::cupti
