// Reads a journal's events for which of its messages and collectives it has.
#pragma once

#include "output/convert/journal_files.hpp"
#include "output/summary.hpp"

namespace trace_run::output {

// `surveyed` is what a survey of the journal has found.
Census take_census(const JournalFiles& files, const MpiObjects& surveyed);

}  // namespace trace_run::output
