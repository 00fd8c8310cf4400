// The file `summary` in a part's folder. Its sections can be read one by one.
#pragma once

#include <filesystem>

#include "output/summary.hpp"

namespace trace_run::output {

namespace fs = std::filesystem;

inline constexpr std::uint32_t summary_version = 2;

inline fs::path summary_in(const fs::path& part) { return part / "summary"; }

void save_summary(const fs::path& part, const Summary& summary);

// These throw journal::NewerFormat, or support::Error if the file is missing or damaged.
void check_summary(const fs::path& part);
Outline load_outline(const fs::path& part);
Contents load_contents(const fs::path& part);
Stamps load_stamps(const fs::path& part);

}  // namespace trace_run::output
