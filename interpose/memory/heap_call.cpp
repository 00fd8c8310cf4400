#include "interpose/memory/heap_call.hpp"

#include "preload/script.hpp"
#include "preload/threads.hpp"

namespace trace_run::memory {
namespace {

using journal::SiteTotals;
using preload::Thread;
using preload::Ticks;
namespace event = journal::event;

// A block that is about to be freed or resized.
struct Leaving {
    Watched watched;
    std::size_t heap_bytes = 0;
};

// What one call did to the heap.
struct Change {
    void* freed = nullptr;
    void* made = nullptr;
    std::size_t freed_bytes = 0;
    std::size_t made_bytes = 0;
};

// Large blocks count as asked for, which their events say too; the others as the allocator has
// them. Where it cannot tell, as tcmalloc cannot before its constructor, the watched ones stand for
// all.
std::size_t heap_bytes_of(void* block, const Watched& watched) {
    if (watched.bytes >= large_size) return watched.bytes;
    const std::size_t usable = AnyAllocator::usable_size(block);
    return usable != 0 ? usable : watched.bytes * watched.weight;
}

Leaving let_go(void* block) {
    if (block == nullptr) return {};
    const Watched watched = unwatch(block);
    return {watched, heap_bytes_of(block, watched)};
}

// A realloc that fails leaves the old block as it was; one to size 0 frees it.
bool keeps_old_block(const HeapCall& call, const void* block) {
    return block == nullptr && call.bytes != 0;
}

std::uint32_t weight_of(const HeapCall& call, const Leaving& old, const SiteTotals& site) {
    const bool is_always_watched =
        std::max<std::size_t>(call.bytes, old.watched.bytes) >= watched_size;
    return is_always_watched || preload::gate.every_call ? 1 : preload::sample_weight(site.calls);
}

// Before the call is counted at its site, if it has one.
Change follow_blocks(const HeapCall& call, const Leaving& old, void* block, const SiteTotals* site,
                     std::uint32_t weight) {
    Change change{.made = block};
    if (!keeps_old_block(call, block)) {
        change.freed = call.old_block;
        change.freed_bytes = old.heap_bytes;
    } else if (old.watched.weight != 0) {
        watch(call.old_block, old.watched);
    }
    if (block == nullptr) return change;
    Watched watched;
    if (site != nullptr && weight != 0) {
        const bool is_sampled = !preload::gate.every_call && call.bytes < watched_size &&
                                site->calls >= preload::sampling_interval;
        watched = {origin_of(*site, is_sampled), call.bytes, weight};
        if (!watch(block, watched)) watched = {};
    }
    change.made_bytes = heap_bytes_of(block, watched);
    return change;
}

// `time` is 0 if the clock was not read.
void apply(Thread& thread, const Change& change, Ticks time, bool is_large) {
    const bool has_shrunk = change.freed != nullptr && shrink_heap(thread, change.freed_bytes);
    const bool has_grown = change.made != nullptr && grow_heap(thread, change.made_bytes);
    if (is_large || has_shrunk || has_grown) {
        publish_heap(thread, is_large ? Show::now : Show::when_due);
    } else if (time != 0) {
        refresh_heap(thread, time);
    }
}

// As when a program appends to a long string, a few bytes and a realloc at a time.
bool is_slight_resize(const Change& change) {
    const auto [less, more] = std::minmax(change.freed_bytes, change.made_bytes);
    return change.made == change.freed && more - less < watched_size;
}

void add_details(const preload::Call& timed, const Change& change, const Leaving& old,
                 std::size_t bytes) {
    if (change.freed != nullptr) {
        timed.add(event::Freed{reinterpret_cast<std::uintptr_t>(change.freed),
                               old.watched.weight != 0 ? old.watched.bytes : old.heap_bytes});
    }
    if (change.made != nullptr) {
        timed.add(event::Allocated{reinterpret_cast<std::uintptr_t>(change.made), bytes});
    }
}

void end_event(preload::Call& timed, const HeapCall& call, const Leaving& old, void* block,
               bool is_large) {
    timed.stop();
    const Change change = follow_blocks(call, old, block, &timed.site(), 1);
    const bool is_folded = is_slight_resize(change) && timed.is_foldable();
    if (is_large && !is_folded && change.made != nullptr) timed.take_path();
    timed.count_bytes(block != nullptr ? call.bytes : 0, change.freed_bytes);
    if (is_folded) {
        timed.finish_or_fold();
    } else {
        add_details(timed, change, old, call.bytes);
        timed.finish();
    }
    if (timed.thread().pid != 0) {
        apply(timed.thread(), change, preload::now(), is_large && !is_folded);
    }
}

}  // namespace

void* follow_in_pause(const HeapCall& call, preload::Callback<void*> run) {
    if (is_part_of_allocation(call.caller)) return run();
    const Leaving old = let_go(call.old_block);
    Thread* thread = preload::current_thread(&old);
    void* block = run();
    const Change change = follow_blocks(call, old, block, nullptr, 0);
    if (thread != nullptr) apply(*thread, change, 0, false);
    return block;
}

void* record(const HeapCall& call, preload::Callback<void*> run) {
    if (is_part_of_allocation(call.caller)) return run();
    const Leaving old = let_go(call.old_block);
    const auto [thread, is_inner] = preload::admit(call.function, call.caller, &old);
    if (thread == nullptr) {
        void* block = run();
        follow_blocks(call, old, block, nullptr, 0);
        return block;
    }
    const bool is_large = std::max<std::size_t>(call.bytes, old.watched.bytes) >= large_size;
    if (!is_inner && (is_large || preload::gate.every_call)) {
        const void* caller =
            is_large ? preload::script_line_or(call.function, call.caller) : call.caller;
        if (preload::Call timed(call.function, caller); timed) {
            void* block = run();
            end_event(timed, call, old, block, is_large);
            return block;
        }
    }
    // The time of an inner call is its outer one's.
    const Ticks start = is_inner ? 0 : preload::now();
    void* block = run();
    const Ticks end = is_inner ? 0 : preload::now();
    thread->occupy(&old);
    SiteTotals* site = is_inner ? thread->site(call.function, call.caller, journal::object::inner)
                                : preload::counting_site(*thread, call.function, call.caller, &old);
    const std::uint32_t weight = site != nullptr ? weight_of(call, old, *site) : 0;
    const Change change = follow_blocks(call, old, block, site, weight);
    if (site != nullptr) {
        preload::count_timed(*site, end - start, is_inner ? 0 : weight);
        site->bytes_out += block != nullptr ? call.bytes : 0;
        site->bytes_in += change.freed_bytes;
    }
    thread->vacate();
    apply(*thread, change, end, false);
    return block;
}

}  // namespace trace_run::memory
