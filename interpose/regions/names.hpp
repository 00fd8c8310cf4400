// The regions and counters that a program names while it runs.
#pragma once

#include <string_view>

#include "preload/function.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::regions {

using preload::NamedFunction;

// Longer names are cut off.
inline constexpr std::size_t longest_name = 1024;
// Some programs put a counter into every name. Past so many, the rest share one.
inline constexpr std::uint32_t most_names = 100'000;

// The same arguments give the same object, for as long as the program runs. Null if there is no
// memory. `role` is one for which preload::as_named holds.
const NamedFunction* named(journal::Api api, journal::Role role, std::string_view name,
                           std::string_view file = {}, std::uint32_t line = 0);

}  // namespace trace_run::regions

#pragma GCC visibility pop
