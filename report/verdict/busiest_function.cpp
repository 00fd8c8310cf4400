#include "report/verdict/busiest_function.hpp"

#include <unordered_map>

#include "report/analysis/sampled_functions.hpp"
#include "report/arithmetic.hpp"

namespace trace_run::report {
namespace {

// The profile's call paths outside MPI, as a trace would define them.
struct PathsOutsideMpi {
    Definitions definitions;
    std::unordered_map<std::int64_t, Index> contexts;  // by path

    explicit PathsOutsideMpi(Profile& profile) {
        std::unordered_map<std::int64_t, Index> regions;
        for (auto row =
                 profile.query("SELECT id, name, source_file, source_line, module FROM routines");
             row.step();) {
            regions[row.integer(0)] = static_cast<Index>(definitions.regions.size());
            definitions.regions.push_back(
                {.name = row.text(1),
                 .source = {row.text(2), static_cast<std::uint32_t>(row.integer(3))},
                 .description = row.text(4)});
        }
        enum Field { id, parent, routine, line };
        for (auto row = profile.query(R"(
                 SELECT id, parent, routine, source_line FROM paths
                 WHERE function IS NULL OR function NOT IN (SELECT id FROM functions WHERE api = 'mpi')
                 ORDER BY id)");
             row.step();) {
            const bool is_root = row.is_null(parent);
            if (!is_root && !contexts.contains(row.integer(parent))) continue;
            const Index outer = is_root ? none : contexts.at(row.integer(parent));
            const auto region = regions.find(row.integer(routine));
            if (row.is_null(routine) || region == regions.end()) {
                // Another traced call counts for its caller.
                if (!is_root) contexts[row.integer(id)] = outer;
                continue;
            }
            contexts[row.integer(id)] = static_cast<Index>(definitions.contexts.size());
            // Only whether it has a line matters.
            definitions.contexts.push_back(
                {region->second, row.integer(line) != 0 ? 0 : none, outer});
        }
    }
};

}  // namespace

std::optional<BusiestFunction> busiest_function_of(Profile& profile, std::uint32_t rank) {
    support::Statement count =
        profile.query("SELECT count(DISTINCT rank) - 1 FROM chosen_processes");
    const Time others = count.step() ? count.integer(0) : 0;
    if (others < 1) return std::nullopt;
    const PathsOutsideMpi paths(profile);
    const SampledFunctions functions(paths.definitions);
    std::map<Index, Time> excesses;
    for (auto row = profile.query(R"(
             SELECT path, rank, cpu_ns FROM path_totals JOIN threads ON threads.id = thread
             JOIN chosen_processes ON chosen_processes.id = threads.process
             WHERE kind = 'main' AND rank IS NOT NULL AND cpu_ns > 0)");
         row.step();) {
        const auto context = paths.contexts.find(row.integer(0));
        if (context == paths.contexts.end()) continue;
        excesses[functions[context->second]] +=
            row.integer(1) == rank ? row.integer(2) : -row.integer(2) / others;
    }
    const auto most = largest_in(excesses);
    if (most == excesses.end() || most->second <= 0) return std::nullopt;
    return BusiestFunction{Place::of_function(paths.definitions.regions[most->first]),
                           most->second};
}

}  // namespace trace_run::report
