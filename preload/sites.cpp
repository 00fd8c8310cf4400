// A thread's table of sites: finding, adding, and spilling it to the log when it is full.
#include <bit>

#include "journal/python.hpp"
#include "preload/filter.hpp"
#include "preload/modules.hpp"
#include "preload/recording.hpp"
#include "preload/script.hpp"
#include "preload/store.hpp"
#include "preload/thread.hpp"
#include "preload/threads.hpp"

namespace trace_run::preload {
namespace {

constexpr unsigned min_index_bits = 8;

void clear_totals(SiteTotals& site, std::uint32_t index) {
    const bool stays_filtered = site.described_in == SiteTotals::filtered;
    site = {.address = site.address,
            .key = site.key,
            .object = site.object,
            .min_ticks = ~Ticks{0},
            .function = site.function,
            .module = site.module,
            .index = static_cast<std::uint16_t>(index)};
    if (stays_filtered) site.described_in = SiteTotals::filtered;
}

bool reserve_sites(const Exclusive& section, Thread& thread, std::uint32_t count) {
    count = std::min<std::uint32_t>(std::bit_ceil(count), journal::site_capacity);
    if (store.reserve(section, thread.slot_index, offsetof(journal::Slot, sites),
                      count * sizeof(SiteTotals)) != 0) {
        return false;
    }
    thread.reserved_sites = count;
    return true;
}

// Appends the totals to the log and starts again, with only the sites of the calls in progress.
bool spill(const Exclusive& section, Thread& thread) {
    journal::ThreadState& state = thread.state();
    SiteTotals* sites = thread.slot->sites.data();
    thread.end_poll_run();
    const long error = store.append(section, [&](journal::Appender& appender) {
        journal::emit_totals(state, sites, totals_buffer(section), appender);
    });
    if (error != 0) {
        stop_events(section, journal::Stop::write_failed, error);
        return false;
    }
    const std::uint32_t blocks = journal::totals_blocks(state.site_count);
    state.site_count = 0;
    fence();
    state.totals_number += blocks;
    SiteTotals* open = totals_buffer(section).data();
    for (std::uint32_t level = 0; level < state.depth; ++level) {
        open[level] = sites[state.calls[level].site];
    }
    for (std::uint32_t level = 0; level < state.depth; ++level) {
        clear_totals(sites[level] = open[level], level);
        state.calls[level].site = level;
        thread.stack_marks[level] = 0;
    }
    fence();
    state.site_count = state.depth;
    thread.rebuild_index();
    return true;
}

}  // namespace

void Thread::rebuild_index() {
    // At most a quarter full, so that nearly every site is found at the first try.
    index_bits = std::clamp<unsigned>(std::bit_width(4 * state().site_count), min_index_bits,
                                      std::bit_width(index.size() - 1));
    index_shift = 32 - index_bits;
    const std::size_t size = std::size_t{1} << index_bits;
    std::fill_n(index.begin(), size, nullptr);
    for (SiteTotals& site : std::span(slot->sites.data(), state().site_count)) {
        std::size_t place = home_of(site.key, site.address, site.object);
        while (index[place] != nullptr) place = (place + 1) % size;
        index[place] = &site;
    }
}

bool Thread::make_room_for_sites(std::uint32_t count) {
    const auto needed = [&] { return state().site_count + count; };
    if (needed() <= reserved_sites) return true;
    const Exclusive section;
    if (!store.is_open()) return false;
    const auto grow = [&] {
        return needed() <= journal::site_capacity && reserve_sites(section, *this, needed());
    };
    return grow() || (spill(section, *this) && (needed() <= reserved_sites || grow()));
}

SiteTotals* Thread::find_or_add_site(const Function& function, const void* caller,
                                     std::uint32_t object) {
    auto address = reinterpret_cast<std::uintptr_t>(caller);
    std::uint32_t key = key_of(function);
    if (SiteTotals*& known = entry_for(key, address, object); known != nullptr) {
        // It takes the place where the wrappers look. No entry between the two is free, so a search
        // still finds the other.
        SiteTotals*& home = index[home_of(key, address, object)];
        std::swap(home, known);
        return home;
    }
    const ScriptLocator locate = script_locator;
    const void* place =
        locate != nullptr && follows_script(function, object) && !journal::python::is_line(address)
            ? locate(function, caller)
            : nullptr;
    if (place != nullptr) {
        // The caller's own site gets a key that the wrappers do not look for.
        if (place == caller) ++key;
        address = reinterpret_cast<std::uintptr_t>(place);
        if (SiteTotals* known = entry_for(key, address, object)) {
            // The same depth of the native stack is not the same path in a script.
            if (place != caller) stack_marks[known->index] = 0;
            return known;
        }
    }
    const std::uint32_t module = module_id(reinterpret_cast<const void*>(address));
    // That module may have been the interpreter.
    if (locate != script_locator) return find_or_add_site(function, caller, object);
    if (!make_room_for_sites(1)) {
        ++std::atomic_ref(store.header().process.lost_calls);
        return nullptr;
    }
    if (function.api == journal::Api::mpi && state().depth == 0) mark_as_program_code(caller);
    return &add_site(function, address, object, module, key);
}

SiteTotals& Thread::add_site(const Function& function, std::uint64_t address, std::uint32_t object,
                             std::uint32_t module, std::uint32_t key) {
    if (key == 0) key = key_of(function);
    const std::uint32_t count = state().site_count;
    SiteTotals& site = slot->sites[count];
    site = {.address = address,
            .key = key,
            .object = object,
            .function = function_id(function),
            .module = module};
    stack_marks[count] = 0;
    clear_totals(site, count);
    const bool is_paused_call =
        function.api == journal::Api::mpi && (object & journal::object::inner) != 0;
    if (is_paused_call || is_filtered(function)) site.described_in = SiteTotals::filtered;
    fence();
    state().site_count = count + 1;
    if (std::size_t{4} * count >= std::size_t{1} << index_bits) {
        rebuild_index();
    } else {
        entry_for(key, address, object) = &site;
    }
    return site;
}

}  // namespace trace_run::preload
