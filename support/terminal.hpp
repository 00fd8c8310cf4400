// Making any bytes fit to show on a terminal.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace trace_run::support {

inline constexpr std::size_t default_columns = 80;

// Empty if the descriptor is not a terminal.
std::optional<std::size_t> terminal_columns(int descriptor);
// From now on, one that does not say its size is taken for a pipe.
void ignore_terminals_without_size();

// Control characters, and bytes that are not UTF-8, become \n, \t, \r or \xNN.
std::string printable(std::string_view text);

// The columns that printable text takes.
std::size_t display_width(std::string_view text);

// Printable text cut to at most `width` columns, with "..." for its middle.
std::string shortened(std::string_view text, std::size_t width);

}  // namespace trace_run::support
