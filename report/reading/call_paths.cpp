#include "report/reading/call_paths.hpp"

#include <fmt/core.h>

namespace trace_run::report {
namespace {

// The inlined functions between a call and its real caller, the innermost first. Those below the
// call's line, such as std::mutex::lock, are left out.
std::vector<Index> inlined_callers(const Definitions& definitions, const Context& call,
                                   Index site) {
    const std::vector<Context>& contexts = definitions.contexts;
    if (site == none) return {};
    Index frame = call.whole;
    while (frame != none && contexts[frame].region != call.region) frame = contexts[frame].parent;
    if (frame == none) return {};
    std::vector<Index> regions;
    for (frame = contexts[frame].parent; frame != none && contexts[frame].is_inlined;
         frame = contexts[frame].parent) {
        // An instrumented function is an open call already, inlined or not.
        if (definitions.regions[contexts[frame].region].name ==
            definitions.regions[contexts[call.parent].region].name)
            break;
        if (!regions.empty() || contexts[frame].source == site)
            regions.push_back(contexts[frame].region);
    }
    return regions;
}

}  // namespace

CallPaths::CallPaths(const Definitions& definitions)
    : definitions_(definitions),
      recent_(std::size_t{1} << recent_bits, root),
      of_contexts_(definitions.contexts.size(), none),
      callers_(definitions.contexts.size()) {}

[[gnu::noinline]] Index CallPaths::look_up(const CallPath& path, Index& recent) {
    if (definitions_.regions[path.region].is_program) return path.parent;
    const auto [found, is_new] = known_.try_emplace(path, static_cast<Index>(paths_.size()));
    if (is_new) paths_.push_back(path);
    return recent = found->second;
}

Index CallPaths::of_context(Index context) {
    if (context == none) return root;
    if (of_contexts_[context] != none) return of_contexts_[context];
    std::vector<Index> unknown;
    for (Index up = context; up != none && of_contexts_[up] == none;
         up = definitions_.contexts[up].parent) {
        unknown.push_back(up);
    }
    for (; !unknown.empty(); unknown.pop_back()) {
        const Context& frame = definitions_.contexts[unknown.back()];
        of_contexts_[unknown.back()] = child(of_context(frame.parent), frame.region, none);
    }
    return of_contexts_[context];
}

Index CallPaths::look_up_caller(Index call, Index site) {
    const Context& context = definitions_.contexts[call];
    Index path = of_context(context.parent);
    for (auto inlined = inlined_callers(definitions_, context, site); !inlined.empty();
         inlined.pop_back())
        path = child(path, inlined.back(), none);
    callers_[call] = {site, path};
    return path;
}

std::string_view CallPaths::name(Index path) const {
    if (path == root) return root_name;
    return definitions_.regions[paths_[path].region].name;
}

std::string_view CallPaths::caller(Index path) const {
    return path == root || paths_[path].parent == root ? "" : name(paths_[path].parent);
}

const SourceLine* CallPaths::source(Index path) const {
    if (path == root) return nullptr;
    const Index site = paths_[path].site;
    if (site != none && !definitions_.sources[site].file.empty())
        return &definitions_.sources[site];
    const SourceLine& own = definitions_.regions[paths_[path].region].source;
    return own.line != 0 && !own.file.empty() ? &own : nullptr;
}

std::string CallPaths::site(Index path) const {
    const Index line = paths_[path].site;
    // Without debug information, our traces give the caller in place of the file.
    const bool adds_nothing = line == none || definitions_.sources[line].file == caller(path);
    return site_text(caller(path), adds_nothing ? "" : short_source(definitions_.sources[line]));
}

std::string CallPaths::describe(Index path) const {
    if (const SourceLine* line = source(path))
        return fmt::format("{} ({})", name(path), short_source(*line));
    if (caller(path).empty() || definitions_.regions[paths_[path].region].api == "user") {
        return std::string(name(path));
    }
    return fmt::format("{} (in {})", name(path), caller(path));
}

}  // namespace trace_run::report
