#include "report/tables/place.hpp"

#include <fmt/core.h>

#include "report/cells.hpp"
#include "support/bare_name.hpp"

namespace trace_run::report {

Place Place::of(const Trace& trace, Index path) {
    const CallPaths& paths = trace.paths();
    if (path == CallPaths::root) return {std::string(paths.name(path))};
    const Region& region = trace.definitions().regions[paths[path].region];
    if (region.activity == Activity::compute && paths[path].site == none)
        return of_function(region);
    const SourceLine source = paths.source(path) == nullptr ? SourceLine{} : *paths.source(path);
    // Without debug information, our traces give the caller in place of the file.
    if (source.line == 0 && !source.file.empty()) {
        const std::string caller(paths.caller(path).empty() ? short_source(source)
                                                            : paths.caller(path));
        return {region.name, caller, caller};
    }
    return {region.name, site_text(paths.caller(path), short_source(source)),
            std::string(paths.caller(path)), source.file, source.line};
}

// A file without a line is a family of functions, such as "MPI".
Place Place::of_function(const Region& region) {
    if (region.source.line == 0) return {region.name};
    return {region.name, short_source(region.source), "", region.source.file, region.source.line};
}

Place Place::of(const Trace& trace, const Cause& cause) {
    if (cause.function != none) return of_function(trace.definitions().regions[cause.function]);
    if (cause.before == none || cause.before == CallPaths::root) return of(trace, cause.path);
    Place place = of(trace, cause.before);
    place.site = "before " + place.in_words();
    place.name = trace.paths().name(cause.path);
    return place;
}

std::string Place::in_words() const {
    if (name == CallPaths::root_name) return site.empty() ? "its own code" : "the code " + site;
    // The name of an OpenMP construct has its place.
    if (!source_file.empty() && name.ends_with("@" + line())) return name;
    const std::string bare = support::bare_name(name);
    if (!source_file.empty()) return fmt::format("{} ({})", bare, line());
    return caller.empty() ? bare : fmt::format("{} (in {})", bare, support::bare_name(caller));
}

void Place::add_columns(support::Table& table) {
    table.columns.insert(table.columns.end(), {{"name", "Name"},
                                               {"site", "Site"},
                                               {"caller", ""},
                                               {"source_file", ""},
                                               {"source_line", ""}});
}

void Place::add_cells(std::vector<support::Cell>& cells) const {
    cells.insert(cells.end(), {name, text_cell(site), text_cell(caller), text_cell(source_file),
                               source_line == 0 ? support::Cell() : source_line});
}

}  // namespace trace_run::report
