// What api/trace_run.h and the other bindings call. They get these functions from confstr, which
// every libc has and which knows nothing of their question. So they need nothing to link to.
#include <bit>
#include <cstring>

#include "api/trace_run.h"
#include "interpose/libc_wrapper.hpp"
#include "interpose/regions/names.hpp"
#include "interpose/regions/regions.hpp"
#include "preload/process.hpp"
#include "preload/script.hpp"
#include "unwind/capture.hpp"

namespace trace_run::regions {
namespace {

using journal::Api;
using journal::Role;

// The text is the program's, and may have changed since this address was last seen.
[[gnu::always_inline]] inline bool has_name(const NamedFunction& function, const char* name,
                                            std::size_t size) {
    const auto differs = [&]<class Word>(Word ours, std::size_t offset) {
        Word theirs = 0;
        std::memcpy(&ours, function.name + offset, sizeof ours);
        std::memcpy(&theirs, name + offset, sizeof theirs);
        return ours != theirs;
    };
    // The last word overlaps the one before it.
    const auto agrees_in = [&]<class Word>(Word word) {
        for (std::size_t done = 0; done + sizeof word < size; done += sizeof word) {
            if (differs(word, done)) return false;
        }
        return !differs(word, size - sizeof word);
    };
    if (function.name_size != size) return false;
    if (size >= sizeof(std::uint64_t)) return agrees_in(std::uint64_t{});
    if (size >= sizeof(std::uint32_t)) return agrees_in(std::uint32_t{});
    return size == 0 ||
           !(differs(char{}, 0) || differs(char{}, size / 2) || differs(char{}, size - 1));
}

template <Role role>
[[gnu::always_inline]] inline const NamedFunction* find(const char* name, std::size_t size) {
    constexpr unsigned bits = 10;
    static constinit std::array<std::atomic<const NamedFunction*>, 1U << bits> by_address{};
    auto& entry = by_address[preload::spread(reinterpret_cast<std::uintptr_t>(name), bits)];
    const NamedFunction* function = entry.load(std::memory_order_acquire);
    if (function != nullptr && has_name(*function, name, size)) [[likely]]
        return function;
    if (!preload::is_tracing()) return nullptr;
    function = named(Api::regions, role, {name, size});
    entry.store(function, std::memory_order_release);
    return function;
}

[[gnu::always_inline]] inline void begin_at(const void* place, const char* name, std::size_t size) {
    if (const NamedFunction* function = find<Role::region>(name, size)) begin(*function, place);
}

void begin_region(const char* name, std::size_t size) {
    begin_at(__builtin_return_address(0), name, size);
}

// `binding` is a function that cannot be put in line. The region then belongs to its caller.
void begin_region_through(void (*binding)(), const char* name, std::size_t size) {
    auto place = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
    if (unwind::place_of(place).function == reinterpret_cast<std::uintptr_t>(binding)) {
        std::array<unwind::StackFrame, 3> frames{};
        if (unwind::capture_here(frames).depth == frames.size() && frames[1].address == place)
            place = frames[2].address;
    }
    begin_at(reinterpret_cast<const void*>(place), name, size);
}

void begin_region_in_script(const char* name, std::size_t size) {
    if (const NamedFunction* function = find<Role::region>(name, size))
        begin(*function, preload::script_line_or(*function, __builtin_return_address(0)));
}

[[gnu::noinline]] bool end_by_lookup(const char* name, std::size_t size) {
    const NamedFunction* function = find<Role::region>(name, size);
    return function == nullptr || end(*function);
}

void end_region(const char* name, std::size_t size) {
    const bool was_open = end(Api::regions, [&](const Open& open) {
        return open.function->role == Role::region &&
               (name == nullptr || has_name(*preload::as_named(*open.function), name, size));
    });
    // A name that was too long, or one too many, is known under another.
    if (!was_open && (name == nullptr || !end_by_lookup(name, size))) [[unlikely]]
        warn("the region ", {name, size}, " was ended without having begun on that thread");
}

void set_counter(const char* name, std::size_t size, double value) {
    const NamedFunction* counter = preload::is_paused() ? nullptr : find<Role::counter>(name, size);
    Thread* thread = counter != nullptr ? recording_thread(Api::regions, &value) : nullptr;
    if (thread == nullptr) return;
    thread->occupy(&value);
    const Ticks time = preload::now();
    SiteTotals* site = thread->site(*counter, nullptr, 0);
    if (site != nullptr && site->described_in != SiteTotals::filtered &&
        preload::review_recording(time, time)) {
        thread->catch_up(thread->state().depth);
        if (thread->has_room(*site)) {
            thread->put(journal::event::CounterValue{site->index, thread->advance_to(time),
                                                     std::bit_cast<std::uint64_t>(value)});
        }
    }
    thread->vacate();
}

constexpr trace_run_api_ table{begin_region,
                               end_region,
                               set_counter,
                               preload::pause_tracing,
                               preload::resume_tracing,
                               begin_region_through,
                               begin_region_in_script};

}  // namespace

// A binding takes as much of the table as it knows, so the table is only appended to.
TRACE_RUN_EXPORT(std::size_t, confstr, int question, char* answer, std::size_t room) {
    if (question != TRACE_RUN_QUESTION_ || !preload::is_tracing())
        return TRACE_RUN_REAL(confstr)(question, answer, room);
    if (answer != nullptr) std::memcpy(answer, &table, std::min(room, sizeof table));
    return sizeof table;
}

}  // namespace trace_run::regions
