#include "unwind/python/line_table.hpp"

namespace trace_run::unwind::python {
namespace {

using Table = std::span<const std::uint8_t>;

// 3.10: pairs of a length in bytes and a step in lines.
std::int64_t distance_in_pairs(Table table, std::int64_t index) {
    constexpr std::uint8_t no_line = 0x80;
    std::int64_t distance = 0;
    for (std::int64_t left = 2 * index; left >= 0 && table.size() >= 2; table = table.subspan(2)) {
        left -= table[0];
        if (table[1] != no_line) distance += static_cast<std::int8_t>(table[1]);
    }
    return distance;
}

// Six bits to a byte, the lowest first; the number's own lowest bit is its sign.
std::int64_t signed_number(Table bytes) {
    std::int64_t number = 0;
    for (std::size_t place = 0; place < bytes.size() && place < 6; ++place) {
        number |= std::int64_t{bytes[place] & 0x3f} << 6 * place;
        if ((bytes[place] & 0x40) == 0) break;
    }
    return (number & 1) != 0 ? -(number >> 1) : number >> 1;
}

// Later: only an entry's first byte has the top bit. It gives a form and a count of instructions.
std::int64_t distance_in_entries(Table table, std::int64_t index) {
    enum Form : std::uint8_t { same_line = 10, two_lines_on = 12, no_columns, all_stated };
    std::int64_t distance = 0;
    for (std::size_t place = 0; index >= 0 && place < table.size(); ++place) {
        if ((table[place] & 0x80) == 0) continue;
        index -= (table[place] & 7) + 1;
        const int form = table[place] >> 3 & 0xf;
        if (form >= same_line && form <= two_lines_on) distance += form - same_line;
        if (form == no_columns || form == all_stated)
            distance += signed_number(table.subspan(place + 1));
    }
    return distance;
}

}  // namespace

std::int64_t line_distance(int minor, Table table, std::int64_t index) {
    return minor == 10 ? distance_in_pairs(table, index) : distance_in_entries(table, index);
}

}  // namespace trace_run::unwind::python
