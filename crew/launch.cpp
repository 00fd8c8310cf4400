#include "crew/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "journal/job.hpp"
#include "journal/text.hpp"
#include "support/error.hpp"

namespace trace_run::crew {
namespace {

namespace fs = std::filesystem;

struct Ancestor {
    fs::path folder;  // in /proc
    std::string name;
    std::string parent;
    std::vector<std::string> arguments;

    explicit Ancestor(const std::string& pid) : folder("/proc/" + pid) {
        std::ifstream status(folder / "status");
        for (std::string line; std::getline(status, line);) {
            std::string_view value = line;
            const std::string_view key = journal::take_until(value, '\t');
            if (key == "Name:") name = value;
            if (key == "PPid:") parent = value;
        }
        std::ifstream words(folder / "cmdline");
        for (std::string word; std::getline(words, word, '\0');) arguments.push_back(word);
    }

    // The kernel keeps 15 bytes of a name.
    [[nodiscard]] bool starts_ranks() const {
        return name == "flux-shell" || name == "hydra_bstrap_pr" ||
               (journal::is_launcher(name) && name != "trace-run");
    }

    // Not just any program with these arguments: a script may run them on one rank only.
    [[nodiscard]] bool only_wraps(std::span<const std::string> command) const {
        constexpr std::array<std::string_view, 5> wrappers{"time", "timeout", "strace", "ltrace",
                                                           "perf"};
        if (arguments.size() <= command.size() || std::ranges::count(wrappers, name) == 0)
            return false;
        const auto last = std::span(arguments).last(command.size());
        return journal::base_name(last[0]) == journal::base_name(command[0]) &&
               std::equal(last.begin() + 1, last.end(), command.begin() + 1);
    }
};

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

// The parent, or the first process above it that does more than run this command.
Ancestor starter_of(std::span<const std::string> arguments) {
    Ancestor ancestor(std::to_string(getppid()));
    while (!ancestor.starts_ranks() && ancestor.only_wraps(arguments))
        ancestor = Ancestor(ancestor.parent);
    return ancestor;
}

// Bash lets the last command of `bash -c` take over its process unasked, and names it in `_`.
bool has_replaced_a_shell(std::string_view program) {
    const char* command = std::getenv("_");
    return command != nullptr && journal::base_name(command) == journal::base_name(program);
}

}  // namespace

bool is_one_of_peers(std::span<const std::string> arguments) {
    const std::optional<journal::Placement> place = journal::placement(environ);
    return place && place->size != 1 && !arguments.empty() &&
           starter_of(arguments).starts_ranks() && !has_replaced_a_shell(arguments[0]);
}

std::vector<std::string> mpi_files(std::span<const std::string> arguments) {
    std::vector<std::string> names{"libmpi.so.40"};
    if (!is_set("OMPI_COMM_WORLD_SIZE")) {
        const bool has_pmi = is_set("PMI_FD") || is_set("PMI_PORT") || is_set("PMI_RANK") ||
                             is_set("PALS_RANKID") || is_set("ALPS_APP_PE");
        if (!has_pmi && !is_set("PMIX_RANK"))
            throw support::Error("the launcher gives MPI neither PMI nor PMIx");
        // Open MPI needs PMIx, unless Flux stands in for it.
        if (!is_set("PMIX_RANK") && !is_set("FLUX_TASK_RANK")) names.clear();
        names.insert(names.end(), {"libmpi_cray.so.12", "libmpich.so.12", "libmpi.so.12"});
    }
    // An MPI that is not the system's lies beside its launcher.
    std::error_code unknown;
    const fs::path launcher = fs::read_symlink(starter_of(arguments).folder / "exe", unknown);
    std::vector<std::string> files;
    for (const std::string& name : names) {
        for (const char* folder : {"lib", "lib64", "lib/release"}) {
            if (!unknown) files.push_back(launcher.parent_path().parent_path() / folder / name);
        }
    }
    files.insert(files.end(), names.begin(), names.end());
    return files;
}

}  // namespace trace_run::crew
