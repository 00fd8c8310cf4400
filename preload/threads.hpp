// The life of threads: each takes a slot in the live file, which is reused once it is gone.
#pragma once

#include "journal/appender.hpp"
#include "preload/exclusive.hpp"
#include "preload/thread.hpp"

namespace trace_run::preload {

// The object through which a wrapper whose frame is at `frame` may record, not busy and with no
// abandoned call left open. Null if nothing is to be recorded. Starts the tracer if need be.
Thread* current_thread(const void* frame);

// Gives the calling thread its slot, as `local` describes it.
void attach_thread();

// A stream that no thread owns. Its user must see to it that one thread writes at a time.
Thread* begin_side_stream(journal::ThreadKind kind);

// The program is about to jump out of whatever calls are open.
void abandon_open_calls();

// Code at the addresses of a module that was unloaded must get new sites.
void forget_unloaded_sites();
// Later calls from this module get new sites.
inline constexpr std::uint32_t every_module = ~std::uint32_t{0};
void forget_sites(std::uint32_t module);

// Of a list of all, including those that have ended.
const Thread* first_thread(const Exclusive& section);

void start_threads(const Exclusive& section, bool forked);
// After an exec: ends the streams of the previous program's threads.
void retire_earlier_threads(const Exclusive& section);
bool append_all_threads(const Exclusive& section, journal::Appender& appender);

// Passes a thread's changes to the heap on to the process's figures; returns the bytes in use.
std::int64_t settle_heap(journal::ThreadState& state);

journal::TotalsBuffer& totals_buffer(const Exclusive& section);

}  // namespace trace_run::preload
