#include "support/units.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

namespace trace_run::support {
namespace {

// Three significant digits, in the first unit that leaves the amount below `step`.
std::string scaled(std::uint64_t amount, std::uint64_t step,
                   std::span<const std::string_view> units) {
    if (amount < step) return fmt::format("{} {}", amount, units.front());
    const auto divisor = static_cast<double>(step);
    auto value = static_cast<double>(amount);
    std::size_t unit = 0;
    for (; value >= divisor - 0.5 && unit + 1 < units.size(); ++unit) value /= divisor;
    const int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
    return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

}  // namespace

std::string human_duration(std::uint64_t nanoseconds) {
    constexpr std::uint64_t second = 1'000'000'000;
    constexpr std::array<std::string_view, 4> units{"ns", "us", "ms", "s"};
    if (nanoseconds < 120 * second) return scaled(nanoseconds, 1000, units);
    const std::uint64_t seconds = (nanoseconds / (second / 2) + 1) / 2;
    if (seconds < 3600) return fmt::format("{} min {:02} s", seconds / 60, seconds % 60);
    const std::uint64_t minutes = (seconds + 30) / 60;
    return fmt::format("{} h {:02} min", minutes / 60, minutes % 60);
}

std::string human_bytes(std::uint64_t bytes) {
    constexpr std::array<std::string_view, 7> units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    return scaled(bytes, 1024, units);
}

std::string human_count(std::uint64_t count) {
    std::string digits = std::to_string(count);
    for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
    return digits;
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
    if (count == 1) return fmt::format("1 {}", noun);
    return plural.empty() ? fmt::format("{} {}s", human_count(count), noun)
                          : fmt::format("{} {}", human_count(count), plural);
}

std::string rank_list(std::span<const std::uint32_t> ranks) {
    std::string text;
    for (std::size_t first = 0; first < ranks.size();) {
        std::size_t last = first;
        while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
        text += fmt::format("{}{}", text.empty() ? "" : ",", ranks[first]);
        if (last != first) text += fmt::format("{}{}", last == first + 1 ? ',' : '-', ranks[last]);
        first = last + 1;
    }
    return text;
}

std::vector<std::uint32_t> ranks_in_list(std::string_view list) {
    std::vector<std::uint32_t> ranks;
    for (bool ends_range = false;;) {
        std::uint32_t rank = 0;
        const auto [end, error] = std::from_chars(list.data(), list.data() + list.size(), rank);
        if (error != std::errc{}) return ranks;
        if (!ends_range) ranks.push_back(rank);
        while (ranks.back() < rank) ranks.push_back(ranks.back() + 1);
        list.remove_prefix(static_cast<std::size_t>(end - list.data()));
        if (list.empty()) return ranks;
        ends_range = list.front() == '-';
        list.remove_prefix(1);
    }
}

std::string named_ranks(std::span<const std::uint32_t> ranks) {
    constexpr std::size_t longest = 60;
    std::string list = rank_list(ranks);
    if (list.size() > longest) {
        list = fmt::format("{},... ({} in all)", list.substr(0, list.rfind(',', longest)),
                           human_count(ranks.size()));
    }
    return fmt::format("{} {}", ranks.size() == 1 ? "rank" : "ranks", list);
}

}  // namespace trace_run::support
