// The names of functions, from the files of the modules. Only a filter needs them in the process.
#pragma once

#include <string_view>

#pragma GCC visibility push(hidden)

namespace trace_run::regions {

// The linker's name of the function that begins at `address`; empty if the file does not tell.
std::string_view symbol_at(const void* address);

}  // namespace trace_run::regions

#pragma GCC visibility pop
