// Finds what the processes of a run have left, and turns into parts what no writer has.
#pragma once

#include "output/merge/source.hpp"

namespace trace_run::output {

struct Gathered {
    std::vector<Source> sources;
    std::vector<std::string> notes;  // on what could not be used
};

// Those that are whole, in the order of their names.
std::vector<fs::path> parts_in(const fs::path& folder);

// Waits for writers, and briefly for processes that are ending. Throws journal::NewerFormat before
// it has changed anything.
Gathered gather(const fs::path& result);

// Changes nothing and waits for nothing: journals are only surveyed.
Gathered look_at(const fs::path& result);

}  // namespace trace_run::output
