// The filter of --filter. It is asked when a site or a name is first seen, never for each call.
#pragma once

#include "filter/calls.hpp"
#include "preload/exclusive.hpp"
#include "preload/function.hpp"

namespace trace_run::preload {

// Once for each program, before its journal is opened.
void load_filter(const Exclusive& section, std::string_view path);

const filter::CallFilter& call_filter();

// Whether its calls are kept in the totals alone. The first yes leaves a note in the result.
bool is_filtered(const Function& function);
// The same for a region of the program's own: a function, a range or a kernel.
bool is_filtered(const filter::Region& region);
// The same by its linker's name. Without a C++ library in the process, rules see only that.
bool is_symbol_filtered(std::string_view mangled);

}  // namespace trace_run::preload
