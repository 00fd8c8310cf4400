// Filling tables. NULL, empty text and a division by nothing give an empty cell.
#pragma once

#include <algorithm>

#include "support/sqlite.hpp"
#include "support/table.hpp"

namespace trace_run::report {

inline support::Cell integer_cell(const support::Statement& row, int column) {
    return row.is_null(column) ? support::Cell() : row.integer(column);
}

inline support::Cell text_cell(const support::Statement& row, int column) {
    return row.is_null(column) ? support::Cell() : row.text(column);
}

inline support::Cell text_cell(std::string_view text) {
    return text.empty() ? support::Cell() : text;
}

inline support::Cell ratio_cell(double part, double whole) {
    return whole > 0 ? part / whole : support::Cell();
}

inline support::Cell percent_cell(std::integral auto part, std::integral auto whole) {
    return ratio_cell(100 * static_cast<double>(part), static_cast<double>(whole));
}

// The rows with the largest values in that column come first; equal ones stay in order.
inline void sort_by(support::Table& table, std::string_view key) {
    std::size_t column = 0;
    while (table.columns[column].key != key) ++column;
    std::stable_sort(table.rows.begin(), table.rows.end(),
                     [column](const auto& one, const auto& other) {
                         return other[column].value < one[column].value;
                     });
}

}  // namespace trace_run::report
