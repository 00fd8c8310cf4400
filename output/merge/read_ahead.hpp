// Loads a little ahead, on many threads, what has to be used in order and cannot all be held.
#pragma once

#include <algorithm>
#include <vector>

#include "crew/crew.hpp"
#include "support/resources.hpp"

namespace trace_run::output {

// Calls use(index, load(index)) for each index below `count`.
void read_ahead(std::size_t count, auto load, auto use) {
    constexpr std::size_t most_held = 64;
    for (std::size_t first = 0; first < count; first += most_held) {
        std::vector<decltype(load(first))> loaded(std::min(most_held, count - first));
        support::parallel_for(loaded.size(), crew::file_threads(),
                              [&](std::size_t index) { loaded[index] = load(first + index); });
        for (std::size_t index = 0; index < loaded.size(); ++index)
            use(first + index, std::move(loaded[index]));
    }
}

}  // namespace trace_run::output
