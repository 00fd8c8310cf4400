// One call that allocates or frees. A small block is dealt with here, without the clock.
//
// `Real` is a type without state that makes the real call with the given arguments.
#pragma once

#include "interpose/memory/allocator.hpp"
#include "interpose/memory/heap.hpp"
#include "interpose/memory/watched.hpp"
#include "preload/callback.hpp"
#include "preload/inner_call.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::memory {

using preload::Function;

struct HeapCall {
    const Function& function;
    const void* caller;
    void* old_block;    // that it frees or resizes
    std::size_t bytes;  // that it asks for
};

// The slow way, which is right for any call. `run` returns the new block.
void* record(const HeapCall& call, preload::Callback<void*> run);

// In a pause no call is counted, but the bytes in use are followed.
void* follow_in_pause(const HeapCall& call, preload::Callback<void*> run);

[[gnu::always_inline]] inline bool is_heap_paused() {
    return preload::is_paused() && (preload::gate.chosen & journal::bit(journal::Api::malloc)) != 0;
}

template <const Function& function, class Real, class... Arguments>
[[gnu::noinline]] void* call_slowly(const void* caller, void* old_block, std::size_t bytes,
                                    Arguments... arguments) {
    know_allocator();
    const auto run = [&] { return AnyAllocator::run([&] { return Real{}(arguments...); }); };
    if (!Real::shares_heap()) return run();
    if (is_heap_paused()) return follow_in_pause({function, caller, old_block, bytes}, run);
    if (!preload::may_trace(journal::Api::malloc)) return run();
    return record({function, caller, old_block, bytes}, run);
}

// The quick ways, for one of the two kinds of allocator. Each tries the call as the program's own,
// then as an inner one, and then goes the slow way. A site exists only after a call has gone the
// slow way, so where one is found the allocator is known.

inline constexpr std::uint32_t own = 0;
using journal::object::inner;

// The wrappers take the plain allocator's way only if calls are counted.
template <class Heap, std::uint32_t whose>
[[gnu::always_inline]] inline preload::Thread* count(const Function& function, const void* caller,
                                                     std::size_t made, std::size_t freed) {
    if (whose != own) return preload::count_inner(function, caller, made, freed);
    return std::is_same_v<Heap, PlainAllocator> || preload::is_counted(journal::Api::malloc)
               ? preload::count_quietly(function, caller, made, freed)
               : nullptr;
}

template <const Function& function, class Real, class Heap, std::uint32_t whose = own,
          class... Arguments>
[[gnu::noinline]] void* allocate_in(const void* caller, std::size_t bytes, Arguments... arguments) {
    preload::Thread* thread =
        bytes < watched_size ? count<Heap, whose>(function, caller, bytes, 0) : nullptr;
    if (thread == nullptr) [[unlikely]] {
        return whose == own
                   ? allocate_in<function, Real, AnyAllocator, inner>(caller, bytes, arguments...)
                   : call_slowly<function, Real>(caller, nullptr, bytes, arguments...);
    }
    void* block = Heap::run([&] { return Real{}(arguments...); });
    if (block == nullptr) [[unlikely]] {
        preload::take_back(*thread, function, caller, whose, 0, bytes, 0);
        return nullptr;
    }
    if (grow_heap(*thread, Heap::usable_size(block))) [[unlikely]]
        publish_heap(*thread);
    return block;
}

template <class Heap>
[[gnu::always_inline]] inline bool is_unremarkable(const void* block) {
    return Heap::may_measure() && !may_be_watched(block);
}

template <const Function& function, class Real, class Heap, std::uint32_t whose = own,
          class... Arguments>
[[gnu::noinline]] void release_in(const void* caller, void* block, Arguments... arguments) {
    const auto slowly = [&] { call_slowly<function, Real>(caller, block, 0, block, arguments...); };
    if (!is_unremarkable<Heap>(block)) [[unlikely]]
        return slowly();
    const std::size_t bytes = block != nullptr ? Heap::usable_size(block) : 0;
    preload::Thread* thread = count<Heap, whose>(function, caller, 0, bytes);
    if (thread == nullptr) [[unlikely]] {
        return whose == own
                   ? release_in<function, Real, AnyAllocator, inner>(caller, block, arguments...)
                   : slowly();
    }
    if (block != nullptr && shrink_heap(*thread, bytes)) [[unlikely]]
        publish_heap(*thread);
    Heap::run([&] { return Real{}(block, arguments...); });
}

template <const Function& function, class Real, class Heap, std::uint32_t whose = own>
[[gnu::noinline]] void* resize_in(const void* caller, void* old_block, std::size_t bytes) {
    const bool is_small = bytes != 0 && bytes < watched_size && is_unremarkable<Heap>(old_block);
    const std::size_t old_bytes =
        is_small && old_block != nullptr ? Heap::usable_size(old_block) : 0;
    preload::Thread* thread =
        is_small ? count<Heap, whose>(function, caller, bytes, old_bytes) : nullptr;
    if (thread == nullptr) [[unlikely]] {
        return whose == own
                   ? resize_in<function, Real, AnyAllocator, inner>(caller, old_block, bytes)
                   : call_slowly<function, Real>(caller, old_block, bytes, old_block, bytes);
    }
    void* block = Heap::run([&] { return Real{}(old_block, bytes); });
    if (block == nullptr) [[unlikely]] {
        preload::take_back(*thread, function, caller, whose, 0, bytes, old_bytes);
        return nullptr;
    }
    if (old_block != nullptr && shrink_heap(*thread, old_bytes)) publish_heap(*thread);
    if (grow_heap(*thread, Heap::usable_size(block))) publish_heap(*thread);
    return block;
}

[[gnu::always_inline]] inline bool is_left_out() {
    return !preload::may_trace(journal::Api::malloc) && !is_heap_paused() && needs_no_mark();
}

// Null unless the quick way through a pause is open.
[[gnu::always_inline]] inline preload::Thread* thread_in_pause() {
    preload::Thread* thread =
        is_heap_paused() && has_plain_allocator() ? preload::local.usual : nullptr;
    return thread != nullptr && thread->busy == 0 ? thread : nullptr;
}

template <const Function& function, class Real, class... Arguments>
[[gnu::noinline]] void* allocate_uncounted(const void* caller, std::size_t bytes,
                                           Arguments... arguments) {
    preload::Thread* thread = thread_in_pause();
    if (thread == nullptr) return call_slowly<function, Real>(caller, nullptr, bytes, arguments...);
    void* block = Real{}(arguments...);
    if (block != nullptr && grow_heap(*thread, PlainAllocator::usable_size(block)))
        publish_heap(*thread);
    return block;
}

template <const Function& function, class Real>
[[gnu::noinline]] void release_uncounted(const void* caller, void* block) {
    preload::Thread* thread = thread_in_pause();
    if (thread == nullptr || may_be_watched(block))
        return static_cast<void>(call_slowly<function, Real>(caller, block, 0, block));
    if (block != nullptr && shrink_heap(*thread, PlainAllocator::usable_size(block)))
        publish_heap(*thread);
    Real{}(block);
}

[[gnu::always_inline]] inline bool takes_plain_way() {
    return preload::is_counted(journal::Api::malloc) && has_plain_allocator();
}

// What the wrappers call. Each only jumps, so a call that is left out costs next to nothing, and
// leaves no frame in a sanitizer's report.

template <const Function& function, class Real, class... Arguments>
[[gnu::always_inline]] inline void* allocate(const void* caller, std::size_t bytes,
                                             Arguments... arguments) {
    if (takes_plain_way()) [[likely]]
        return allocate_in<function, Real, PlainAllocator>(caller, bytes, arguments...);
    if (!preload::may_trace(journal::Api::malloc)) {
        return is_left_out() ? Real{}(arguments...)
                             : allocate_uncounted<function, Real>(caller, bytes, arguments...);
    }
    return allocate_in<function, Real, AnyAllocator>(caller, bytes, arguments...);
}

template <const Function& function, class Real>
[[gnu::always_inline]] inline void release(const void* caller, void* block) {
    if (takes_plain_way()) [[likely]]
        return release_in<function, Real, PlainAllocator>(caller, block);
    if (!preload::may_trace(journal::Api::malloc)) {
        return is_left_out() ? static_cast<void>(Real{}(block))
                             : release_uncounted<function, Real>(caller, block);
    }
    release_in<function, Real, AnyAllocator>(caller, block);
}

template <const Function& function, class Real>
[[gnu::always_inline]] inline void* resize(const void* caller, void* old_block, std::size_t bytes) {
    if (takes_plain_way()) [[likely]]
        return resize_in<function, Real, PlainAllocator>(caller, old_block, bytes);
    if (!preload::may_trace(journal::Api::malloc)) {
        return is_left_out()
                   ? Real{}(old_block, bytes)
                   : call_slowly<function, Real>(caller, old_block, bytes, old_block, bytes);
    }
    return resize_in<function, Real, AnyAllocator>(caller, old_block, bytes);
}

// Calls one of the allocator's functions.
template <Entry entry>
struct Next {
    static constexpr auto index = static_cast<std::size_t>(entry);

    static bool shares_heap() { return allocator.shares_heap[index]; }

    template <class... Arguments>
    void* operator()(Arguments... arguments) const {
        using Result = std::conditional_t<entry == Entry::free, void, void*>;
        const auto real = reinterpret_cast<Result (*)(Arguments...)>(allocator.entries[index]);
        if constexpr (entry == Entry::free) {
            real(arguments...);
            return nullptr;
        } else {
            return real(arguments...);
        }
    }
};

}  // namespace trace_run::memory

#pragma GCC visibility pop
