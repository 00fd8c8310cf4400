// The OpenMP runtimes in the process, and which of them a caller would have got without us.
#pragma once

#include <array>
#include <atomic>

#include "preload/gate.hpp"
#include "preload/modules.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::openmp {

struct Runtime {
    static constexpr std::size_t most_entries = 128;

    preload::Relaxed<const link_map*> module;
    preload::Extent code;
    bool has_ompt = false;  // it reports its constructs itself
    int (*thread_number)() = nullptr;
    int (*team_size)() = nullptr;
    int (*most_threads)() = nullptr;
    int (*adjusts_teams)() = nullptr;
    mutable std::array<preload::Relaxed<void*>, most_entries> entries{};

    // `index` is the name's own.
    [[nodiscard, gnu::always_inline]] void* entry(std::size_t index, const char* name) const {
        void* address = entries[index];
        return address != nullptr ? address : look_up(index, name);
    }
    void* look_up(std::size_t index, const char* name) const;
};

// One that came with the program is in the scope of every module.
inline constinit std::atomic<const Runtime*> programs_runtime{nullptr};

// For a caller that tells nothing, because the true one has ended in a jump.
inline constinit thread_local const Runtime* last_runtime
    __attribute__((tls_model("initial-exec"))) = nullptr;

// After dlclose, also in a process that is not traced: its calls pass through us all the same.
void forget_unloaded_runtimes();

const Runtime& search_runtime(const void* caller);

// `caller` is any address in the calling module.
[[gnu::always_inline]] inline const Runtime& runtime_for(const void* caller) {
    const Runtime* runtime = programs_runtime.load(std::memory_order_acquire);
    return runtime != nullptr ? *runtime : search_runtime(caller);
}

}  // namespace trace_run::openmp

#pragma GCC visibility pop
