// The slow path: where the tracer changes what threads share, or touches its files.
#pragma once

#include <cstdint>

namespace trace_run::preload {

// While this lives, wrappers pass the calling thread's calls straight on. So what libc does for the
// tracer is not taken for the program's.
class Unobserved {
public:
    Unobserved();
    ~Unobserved();
    Unobserved(const Unobserved&) = delete;
    Unobserved& operator=(const Unobserved&) = delete;

private:
    bool outermost_;
};

// Holds the process's one lock with all signals blocked, so that a handler can neither find the
// lock taken by its own thread nor jump away with it. Sections may nest, and are unobserved. Never
// allocate or take the dynamic loader's lock here: the program holds those locks while it calls
// wrappers and is sampled.
class Exclusive {
    class Lock {
    public:
        Lock();
        ~Lock();
        Lock(const Lock&) = delete;
        Lock& operator=(const Lock&) = delete;

    private:
        bool outermost_;
    };

    // In this order, so that the signals which have waited are observed.
    Lock lock_;
    Unobserved unobserved_;
};

// The signals that the thread blocks outside its sections.
std::uint64_t outer_signal_mask(const Exclusive& section);

// Runs `work` where the descriptors that it opens are not the program's: they take none of its
// numbers, need none to be free, and cannot be closed or replaced by its other threads.
void run_aside(const Exclusive& section, void (*work)(void*), void* argument);

template <class Work>
void aside(const Exclusive& section, Work work) {
    run_aside(
        section, [](void* argument) { (*static_cast<Work*>(argument))(); }, &work);
}

// Leaves the calling thread with a descriptor table of its own that is empty.
void close_all_descriptors();

}  // namespace trace_run::preload
