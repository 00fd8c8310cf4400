// The writer, as the traced process sees it.
#pragma once

#include "preload/exclusive.hpp"

namespace trace_run::preload {

// Does nothing if it has been started, or has no work. If it cannot start, the merge does its work.
void start_writer(const Exclusive& section);

// Whether one has been started. It may have died since.
bool has_writer();

// Only if there is one: tells it that the journal is closed, and waits for as long as it makes
// progress.
void wait_for_writer();

}  // namespace trace_run::preload
