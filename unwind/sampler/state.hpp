// What the sampler keeps for one thread.
#pragma once

#include "preload/store.hpp"
#include "unwind/sampler/paths.hpp"
#include "unwind/sampler/timer.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::unwind {

// Lives in zeroed pages, of which a thread touches few, above one that guards the stacks.
struct Sampling {
    // Large, because the program's handlers get it too if they ask for a stack and have set none.
    alignas(16) std::array<std::byte, 1024 * std::size_t{1024}> signal_stack;
    // The sampler works here, since the program's own signal stack may be small. It ends in the
    // middle of a page, which then has all that most samples touch.
    std::array<std::byte, 65 * std::size_t{1024}> work_stack;
    Timer timer;
    std::uint64_t carried_ns;  // of samples that could not be stored: it goes to the next one
    bool was_torn;             // the Python stack of the last sample
    Frames sample_frames;
    python::Stack sample_script;
    KnownPaths known_paths;
    Frames call_frames;
    python::Stack call_script;
};

// Null if the thread is not sampled.
inline Sampling* sampling_of(const preload::Thread& thread) {
    return thread.kind != journal::ThreadKind::handlers ? static_cast<Sampling*>(thread.sampling)
                                                        : nullptr;
}

// Without events, nothing else may tell how long a process lived that is then killed.
inline void mark_as_alive(preload::Ticks time) {
    std::atomic_ref(preload::store.header().process.seen_alive)
        .store(time, std::memory_order_relaxed);
}

}  // namespace trace_run::unwind

#pragma GCC visibility pop
