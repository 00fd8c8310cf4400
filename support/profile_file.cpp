#include "support/profile_file.hpp"

#include "support/error.hpp"

namespace trace_run::support {
namespace {

// As support/profile_schema.sql sets them.
constexpr std::int64_t application_id = 1953657710;
constexpr std::int64_t newest_version = 1;

}  // namespace

Database open_profile(const std::string& path) {
    constexpr std::string_view remedy = "give the folder of a result of trace-run";
    Database profile(path, Database::Access::read);
    std::int64_t id = 0;
    try {
        id = profile.integer("PRAGMA application_id");
    } catch (const Error& error) {
        throw Error("{}; {}", error.what(), remedy);
    }
    if (id != application_id) throw Error("{} is not a profile; {}", path, remedy);
    const std::int64_t version = profile.integer("PRAGMA user_version");
    if (version > newest_version) {
        throw Error("{} has format version {}, and this program reads up to {}; upgrade trace-run",
                    path, version, newest_version);
    }
    return profile;
}

}  // namespace trace_run::support
