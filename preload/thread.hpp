// What the tracer keeps for one thread: its sites, and its stream of events.
#pragma once

#include "journal/codec.hpp"
#include "journal/format.hpp"
#include "preload/function.hpp"
#include "preload/gate.hpp"
#include "preload/modules.hpp"
#include "preload/pages.hpp"
#include "preload/poll_pace.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::preload {

using journal::SiteTotals;

// A run of empty polls that is not being written, followed only to count it as an event.
struct UnwrittenPolls {
    Ticks start;
    Ticks end;

    // Whether this poll is the one that makes the run long enough for an event.
    bool add(Ticks poll_start, Ticks poll_end) {
        if (poll_start - end > gate.poll_gap) start = end = poll_start;
        const bool was_short = end - start < gate.short_call;
        end = poll_end;
        return was_short && end - start >= gate.short_call;
    }
};

// Code that a runtime runs on behalf of other code, perhaps another thread's. Its call paths go on
// from `node`, in place of the frames from `stack` outwards and of the runtime's just inside those.
struct Origin {
    std::uintptr_t stack;
    std::uint32_t node;   // plus one; 0 for none
    std::uint32_t table;  // the `totals_number` under which that index holds
};

// Only its own thread uses it. Lives in zeroed pages, and is reused when that thread is gone.
struct Thread {
    Stagger<2> stagger;
    // Where on the stack the tracer is working on this object, or 0. A signal handler that finds it
    // busy records through `handlers` instead.
    std::uintptr_t busy;
    journal::Slot* slot;  // in the live file
    std::byte* cursor;
    std::byte* limit;
    Ticks last_time;  // that the stream has named
    unsigned index_bits;
    unsigned index_shift;  // 32 less those

    std::uint32_t slot_index;
    std::uint32_t pid;
    std::uint32_t tid;
    std::uint32_t reserved_sites;
    std::size_t reserved_chunk;
    journal::ThreadKind kind;
    bool ending;
    Thread* handlers;
    Thread* next;
    UnwrittenPolls unwritten_polls;
    PollPace poll_pace;
    void* sampling;  // the sampler's own state, which is reused with this object
    void* regions;   // the same for the stack of open regions
    void* openmp;    // likewise
    Origin origin;
    Extent runtime;  // of OpenMP, that the thread last worked for
    bool waits_in_runtime;

    // Open addressing over the slot's sites; 2^index_bits entries are in use.
    std::array<SiteTotals*, 4 * journal::site_capacity> index;

    // For each site: where on the stack it was when it last got a call path.
    std::array<std::uint32_t, journal::site_capacity> stack_marks;

    [[nodiscard]] journal::ThreadState& state() const { return slot->state; }

    // Marks the thread busy, from a stack frame that outlives the work.
    void occupy(const void* frame) {
        busy = reinterpret_cast<std::uintptr_t>(frame);
        fence();
    }
    void vacate() {
        fence();
        busy = 0;
    }

    // Sites (sites.cpp)

    [[nodiscard]] SiteTotals& site_at(std::uint32_t number) const {
        return *(slot->sites.data() + number);
    }
    static std::uint32_t key_of(const Function& function) {
        return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(&function));
    }
    [[nodiscard]] std::size_t home_of(std::uint32_t key, std::uint64_t address,
                                      std::uint32_t object) const {
        const auto sum = static_cast<std::uint32_t>(address + key + (object << 20 | object >> 12));
        return sum * 0x9e3779b1U >> index_shift;
    }
    // Looks in one place only, and changes nothing, so the thread need not be busy.
    [[nodiscard, gnu::always_inline]] SiteTotals* peek_site(const Function& function,
                                                            const void* caller,
                                                            std::uint32_t object) const {
        const auto address = reinterpret_cast<std::uintptr_t>(caller);
        SiteTotals* site = index[home_of(key_of(function), address, object)];
        if (site == nullptr || site->address != address) return nullptr;
        static_assert(offsetof(SiteTotals, object) == offsetof(SiteTotals, key) + 4);
        std::uint64_t key_and_object = 0;
        std::memcpy(&key_and_object, &site->key, sizeof key_and_object);
        return key_and_object == (key_of(function) | std::uint64_t{object} << 32) ? site : nullptr;
    }
    // The site without an object, wherever it lies in the index; null if there is none yet.
    [[nodiscard, gnu::always_inline]] SiteTotals* known_site(const Function& function,
                                                             const void* caller) {
        if (SiteTotals* site = peek_site(function, caller, 0)) [[likely]]
            return site;
        return entry_for(key_of(function), reinterpret_cast<std::uintptr_t>(caller), 0);
    }
    // Null if there is no room. Adding a site may move the others.
    [[gnu::always_inline]] SiteTotals* site(const Function& function, const void* caller,
                                            std::uint32_t object) {
        SiteTotals* found = peek_site(function, caller, object);
        return found != nullptr ? found : find_or_add_site(function, caller, object);
    }
    SiteTotals* find_or_add_site(const Function& function, const void* caller,
                                 std::uint32_t object);
    // The entry of `index` that holds this site, or that would.
    [[gnu::always_inline]] SiteTotals*& entry_for(std::uint32_t key, std::uint64_t address,
                                                  std::uint32_t object) {
        const std::size_t mask = (std::size_t{1} << index_bits) - 1;
        for (std::size_t place = home_of(key, address, object);; place = (place + 1) & mask) {
            const SiteTotals* site = index[place];
            if (site == nullptr ||
                (site->address == address && site->key == key && site->object == object)) {
                return index[place];
            }
        }
    }
    // Only after make_room_for_sites. The key is the function's, unless one is given.
    SiteTotals& add_site(const Function& function, std::uint64_t address, std::uint32_t object,
                         std::uint32_t module, std::uint32_t key = 0);
    // The same for a copy of another thread's node.
    SiteTotals& add_node_like(const SiteTotals& model, std::uint32_t parent);
    // Makes sure that so many can be added without moving any.
    bool make_room_for_sites(std::uint32_t count);
    void rebuild_index();

    // Call paths (paths.cpp)

    // From now on the site's calls count for `node`.
    void set_path(SiteTotals& site, SiteTotals& node) const;
    // Makes room for one record that names `leaf`. False also if a new chunk began on the way.
    bool describe_path(SiteTotals& leaf);
    // A flag in a site's `described_in`.
    static constexpr std::uint32_t path_has_changed = 1U << 31;

    // The stream (stream.cpp). Once events have stopped, whatever is written is dropped.

    template <class Record>
    [[gnu::always_inline]] void write(const Record& record) {
        if (has_room()) [[likely]]
            put(record);
    }
    // Makes room for one record that names `site`.
    [[gnu::always_inline]] bool has_room(SiteTotals& site) {
        return is_ready_for(site) || describe(site);
    }
    [[nodiscard, gnu::always_inline]] bool is_ready_for(const SiteTotals& site) const {
        return is_usual(cursor < limit) && is_usual(site.described_in == state().chunk_number + 1);
    }
    // The gap from the stream's time to `time`, to which it then moves. Time never runs backwards.
    [[gnu::always_inline]] Ticks advance_to(Ticks time) {
        const Ticks gap = time > last_time ? time - last_time : 0;
        last_time += gap;
        return gap;
    }
    // Must come before advance_to: a new chunk starts by naming the stream's time.
    [[gnu::always_inline]] bool has_room() { return is_usual(cursor < limit) || make_room(); }
    // Writes all that must precede a new record inside the first `depth` open calls.
    void catch_up(std::uint32_t depth);
    void end_poll_run();
    // Ends the calls, from `depth` inwards, that will never return.
    void abandon_calls(std::uint32_t depth);
    void start_chunk();
    bool describe(SiteTotals& site);
    bool make_room();

    // Only after has_room.
    template <class Record>
    [[gnu::always_inline]] void put(const Record& record) {
        journal::Slot& own = *slot;
        commit(own, journal::put_record<journal::Event>(cursor, record));
    }
    template <class Record, class... Fields>
    [[gnu::always_inline]] void put_short(Fields... fields) {
        journal::Slot& own = *slot;
        commit(own, journal::put_short_record<journal::Event, Record>(cursor, fields...));
    }
    template <class Record, class... Fields>
    [[gnu::always_inline]] void put_maybe_short(Fields... fields) {
        if ((static_cast<std::uint64_t>(fields) | ...) < journal::short_number_limit) [[likely]]
            return put_short<Record>(fields...);
        put(Record{fields...});
    }
    [[gnu::always_inline]] void commit(journal::Slot& own, std::byte* end) {
        cursor = end;
        std::atomic_ref(own.state.chunk_bytes)
            .store(static_cast<std::uint32_t>(end - own.chunk.data()), std::memory_order_release);
    }
};

[[gnu::always_inline]] inline void add_time(SiteTotals& site, Ticks duration) {
    ++site.timed_calls;
    site.ticks += duration;
    if (duration < site.min_ticks) [[unlikely]]
        site.min_ticks = duration;
    if (duration > site.max_ticks) [[unlikely]]
        site.max_ticks = duration;
}

}  // namespace trace_run::preload

#pragma GCC visibility pop
