#include "report/verdict/helper_threads.hpp"

#include <algorithm>
#include <map>

#include "journal/text.hpp"

namespace trace_run::report {
namespace {

// How the names of MPI's own libraries begin, and of those that it brings along.
constexpr std::string_view mpi_modules[] = {"libmpi", "libopen-pal", "libopen-rte", "libpmi",
                                            "mca_",   "libevent",    "libuc",       "libfabric",
                                            "libpsm", "libibverbs",  "libhwloc"};

bool is_mpis(std::string_view module) {
    return std::ranges::any_of(mpi_modules, [name = journal::base_name(module)](auto start) {
        return name.starts_with(start);
    });
}

// If MPI_Init was not recorded, its threads pass for the program's. They are the first of those
// that make calls from nowhere but MPI and libc, and as many as MPI is seen to have created.
std::set<std::int64_t> unmasked_threads(Profile& profile) {
    enum Field { thread, process, module, creations, is_main };
    std::map<std::int64_t, std::int64_t> created;   // by MPI, in each process
    std::map<std::int64_t, std::int64_t> suspects;  // and their processes
    std::set<std::int64_t> cleared;
    for (auto row = profile.query(R"(
             SELECT thread, process, module, total(calls * (role = 'thread_create')), kind = 'main'
             FROM totals JOIN threads ON threads.id = thread JOIN sites ON sites.id = site
             JOIN functions ON functions.id = function GROUP BY thread, module)");
         row.step();) {
        const std::string path = row.text(module);
        if (is_mpis(path)) {
            created[row.integer(process)] += row.integer(creations);
            if (row.integer(is_main) == 0) suspects[row.integer(thread)] = row.integer(process);
        } else if (const std::string_view name = journal::base_name(path);
                   !name.starts_with("libc.so") && !name.starts_with("ld-linux")) {
            cleared.insert(row.integer(thread));
        }
    }
    const bool sees_creations =
        (profile.recorded_apis() & journal::bit(journal::Api::pthread)) != 0;
    std::set<std::int64_t> found;
    for (const auto& [id, owner] : suspects) {
        if (!cleared.contains(id) && (!sees_creations || created[owner]-- > 0)) found.insert(id);
    }
    return found;
}

}  // namespace

HelperThreads::HelperThreads(Profile& profile) {
    if ((profile.recorded_apis() & journal::bit(journal::Api::mpi)) == 0)
        ids = unmasked_threads(profile);
    std::set<std::uint64_t> of_others;
    for (auto row = profile.query("SELECT id, location, kind = 'library' FROM threads");
         row.step();) {
        if (row.integer(2) != 0) ids.insert(row.integer(0));
        if (!row.is_null(1))
            (ids.contains(row.integer(0)) ? locations : of_others).insert(row.integer(1));
    }
    std::erase_if(locations, [&](std::uint64_t location) { return of_others.contains(location); });
}

}  // namespace trace_run::report
