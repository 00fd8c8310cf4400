// Naming and claiming the result folder. Ranks that each run their own trace-run do it together,
// through operations that are atomic on network file systems too.
#pragma once

#include <cstdint>

#include "launcher/files.hpp"

namespace trace_run::launcher {

// trace-YYYYMMDD_HHMM_XXXXXXXX, with the last part made from the key.
std::string default_folder_name(std::uint64_t key);

// The same name for all who ask with this key in this working directory, whatever their clocks say.
std::string agreed_folder_name(std::uint64_t key);

struct OutputFolder {
    fs::path given;  // as the user knows it
    fs::path absolute;
    fs::path marker;
    std::uint64_t start_ns = 0;
    std::vector<fs::path> created;  // the innermost first
};

// The first caller with a key checks that the folder is empty, or with `force` removes an earlier
// result, and creates the journal folder. The others wait for that. Throws Error.
OutputFolder claim_folder(const fs::path& folder, std::uint64_t key, bool force);

// Undoes a claim under which nothing ran.
void abandon_folder(const OutputFolder& folder);

}  // namespace trace_run::launcher
