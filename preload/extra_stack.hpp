// More stack for every thread, where a recorder's frames lie among the program's. It costs nothing
// until it is touched.
#pragma once

#include <pthread.h>

#include <cstddef>

#include "preload/callback.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::preload {

// For the first thread, which calls this once, and for those that are created from now on.
void add_to_stacks(std::size_t size);

// How large the calling thread's stack is, with what was added.
std::size_t own_stack_size();

// Calls `create`, which reads `attributes`, with them replaced by ones for a larger stack.
int create_with_extra_stack(const pthread_attr_t*& attributes, Callback<int> create);

}  // namespace trace_run::preload

#pragma GCC visibility pop
