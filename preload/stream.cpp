// The slow parts of writing a thread's events: new chunks, and what was put off until now.
#include "preload/recording.hpp"
#include "preload/store.hpp"
#include "preload/thread.hpp"
#include "preload/writer_process.hpp"

namespace trace_run::preload {
namespace {

namespace event = journal::event;

// What may still be written once the cursor is at the limit: a Site, a CallPath and the largest
// record.
constexpr std::size_t slack = 192;

// Chunks start small, so that a thread that does little costs little.
bool grow_chunk(const Exclusive& section, Thread& thread) {
    const std::size_t size = thread.reserved_chunk;
    if (!grant(section, size) || store.reserve(section, thread.slot_index,
                                               offsetof(journal::Slot, chunk) + size, size) != 0) {
        return false;
    }
    thread.reserved_chunk += size;
    thread.limit += size;
    return true;
}

bool append_chunk(const Exclusive& section, Thread& thread) {
    if (!grant(section, thread.reserved_chunk)) return false;
    journal::ThreadState& state = thread.state();
    const Ticks start = now();
    const long error = store.append(section, [&](journal::Appender& appender) {
        appender(journal::BlockKind::records, state.stream, state.chunk_number,
                 {thread.slot->chunk.data(), state.chunk_bytes});
    });
    if (error != 0) {
        stop_events(section, journal::Stop::write_failed, error);
        return false;
    }
    state.chunk_bytes = 0;
    fence();
    ++state.chunk_number;
    start_writer(section);
    thread.start_chunk();
    thread.put(event::Flush{start, now() - start});
    return true;
}

}  // namespace

void Thread::start_chunk() {
    cursor = slot->chunk.data();
    limit = cursor + reserved_chunk - slack;
    put(event::Time{last_time});
}

bool Thread::make_room() {
    if (store.header().process.stop != journal::Stop::none) return false;
    const Exclusive section;
    if (!store.is_open() || pid != gate.pid) return false;
    return (reserved_chunk < journal::chunk_capacity && grow_chunk(section, *this)) ||
           append_chunk(section, *this);
}

bool Thread::describe(SiteTotals& site) {
    if (site.described_in == SiteTotals::filtered) return false;
    if (site.path == 0 && !has_room()) return false;
    // A second time, if a new chunk has begun.
    if (site.path != 0 && !describe_path(slot->sites[site.path - 1]) &&
        !describe_path(slot->sites[site.path - 1])) {
        return false;
    }
    const std::uint32_t chunk = state().chunk_number + 1;
    if ((site.described_in & ~path_has_changed) != chunk) {
        put(event::Site{site.index, site.function, site.module, site.address, site.object});
    }
    if (site.path != 0 && site.described_in != chunk)
        put(event::CallPath{site.index, site.path - 1U});
    site.described_in = chunk;
    return true;
}

void Thread::end_poll_run() {
    journal::PollRun& polls = state().polls;
    poll_pace.reset();
    if (polls.count == 0) return;
    const journal::PollRun run = polls;
    SiteTotals& site = slot->sites[run.site];
    const bool is_event = run.end - run.start >= gate.short_call && has_room(site);
    polls.count = 0;
    if (!is_event) return;
    ++site.events;
    const Ticks gap = advance_to(run.start);
    put(event::Polls{run.site, gap, advance_to(run.end), run.count, run.in_calls, run.mixed != 0});
}

void Thread::catch_up(std::uint32_t depth) {
    end_poll_run();
    for (journal::OpenCall& call : std::span(state().calls.data(), depth)) {
        if (call.announced != 0 || !has_room(slot->sites[call.site])) continue;
        put(event::Enter{call.site, advance_to(call.start)});
        call.announced = 1;
    }
}

void Thread::abandon_calls(std::uint32_t depth) {
    const Ticks end = now();
    if (gate.events) catch_up(state().depth);
    while (state().depth > depth) {
        const journal::OpenCall call = state().calls[--state().depth];
        SiteTotals& site = slot->sites[call.site];
        ++site.calls;
        ++site.events;
        add_time(site, end > call.start ? end - call.start : 0);
        if (call.announced != 0 && has_room()) put(event::Leave{advance_to(end), false});
    }
}

}  // namespace trace_run::preload
