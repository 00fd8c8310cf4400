// Quantities as people read them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace trace_run::support {

std::string human_duration(std::uint64_t nanoseconds);  // "850 ns", "1.25 ms", "2 min 05 s"
std::string human_bytes(std::uint64_t bytes);           // "512 B", "1.50 MiB"
std::string human_count(std::uint64_t count);           // "1,234,567"

// "1 rank", "2,048 ranks". Give `plural` where adding an s is wrong.
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = "");

// "0-3,7", for ascending ranks.
std::string rank_list(std::span<const std::uint32_t> ranks);
// The way back. It ends at the first thing that is no such list.
std::vector<std::uint32_t> ranks_in_list(std::string_view list);
// "rank 7", "ranks 0-3,7". A long list is cut short, and then says how many there are.
std::string named_ranks(std::span<const std::uint32_t> ranks);

}  // namespace trace_run::support
