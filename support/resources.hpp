// Using what the machine has: its processors, and as many open files as it allows.
#pragma once

#include <cstddef>
#include <functional>

namespace trace_run::support {

// Raises the soft limit to the hard one.
void allow_many_open_files();

// The soft limit.
std::size_t most_open_files();

// The processors that this process may run on.
std::size_t usable_processors();

// Calls `work` with each index below `count`, on up to `most_threads` threads. After a failure no
// further work is begun, and the exception of the lowest index is thrown here.
void parallel_for(std::size_t count, std::size_t most_threads,
                  const std::function<void(std::size_t)>& work);

}  // namespace trace_run::support
