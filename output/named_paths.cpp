#include "output/named_paths.hpp"

#include "journal/paths.hpp"

namespace trace_run::output {

std::uint32_t NamedPaths::child(std::uint32_t parent, std::uint32_t place) {
    const auto [entry, is_new] =
        children_.try_emplace(std::uint64_t{parent} << 32 | place, next_index(nodes_));
    if (is_new) nodes_.push_back({parent, place});
    return entry->second;
}

std::vector<std::uint32_t> NamedPaths::places_at(const Module& module, const PathNode& frame) {
    if (frame.module == none) {
        const char* name = frame.address == journal::path::cut_off ? "[cut off]"
                           : frame.address == PathNode::no_stack   ? "[no stack]"
                                                                   : "[unknown code]";
        return {places_({routines_({name, name})})};
    }
    const std::vector<unwind::Frame> frames = resolve_(module, frame);
    std::vector<std::uint32_t> places;
    for (auto each = frames.rbegin(); each != frames.rend(); ++each) {
        const std::uint32_t routine = routines_({each->function, each->mangled, module.path,
                                                 each->declaration_file, each->declaration_line});
        places.push_back(places_({routine, none, each->file, each->line, !places.empty()}));
    }
    return places;
}

// A wrapper calls the real function, under a name such as PMPI_Wait or __libc_read.
bool NamedPaths::is_body_of_call(std::uint32_t parent, std::uint32_t place) const {
    if (parent == none || place_of(parent).function == none) return false;
    return routines_[places_[place].routine].name.ends_with(
        functions_[place_of(parent).function].name);
}

// GCC gives the call that begins an OpenMP construct no line of its own, so it may seem to lie in
// whatever was inlined before it. Of the functions there, the directive is in the one that begins
// last before its line.
std::uint32_t NamedPaths::frame_around(std::uint32_t node, const Function& function) const {
    const Origin& directive = function.origin.value;
    if (node == none || !function.is_directive() || directive.line == 0) return node;
    std::uint32_t best = real_frame_of(node);
    std::uint32_t best_line = 0;
    for (; place_of(node).routine != none; node = nodes_[node].parent) {
        const Place& place = place_of(node);
        if (place.file == directive.file && place.line == directive.line) return node;
        const Routine& routine = routines_[place.routine];
        if (routine.file == directive.file && routine.line <= directive.line &&
            routine.line > best_line) {
            best = node;
            best_line = routine.line;
        }
        if (!place.is_inlined) break;
    }
    return best;
}

std::vector<std::uint32_t> NamedPaths::add(const Contents& contents) {
    std::vector<std::uint32_t> calls;
    for (const Function& function : contents.functions) {
        calls.push_back(places_({.function = functions_(function)}));
    }
    const Module no_module;
    std::vector<decltype(known_places_)::mapped_type*> modules;
    for (const Module& module : contents.modules) modules.push_back(&known_places_[module]);

    std::vector<std::uint32_t> named;
    named.reserve(contents.paths.size());
    for (const PathNode& own : contents.paths) {
        std::uint32_t node = own.parent != none ? named.at(own.parent) : none;
        if (own.function != none) {
            named.push_back(child(frame_around(node, contents.functions.at(own.function)),
                                  calls.at(own.function)));
            continue;
        }
        const bool is_in_module = own.module != none;
        std::vector<std::uint32_t>& places =
            (is_in_module ? *modules.at(own.module) : known_places_[no_module])[own.address];
        if (places.empty()) {
            places = places_at(is_in_module ? contents.modules[own.module] : no_module, own);
        }
        const std::size_t first = is_body_of_call(node, places.front()) ? 1 : 0;
        for (const std::uint32_t place : std::span(places).subspan(first))
            node = child(node, place);
        named.push_back(node);
    }
    return named;
}

std::uint32_t NamedPaths::real_frame_of(std::uint32_t node) const {
    while (place_of(node).is_inlined) node = nodes_[node].parent;
    return node;
}

}  // namespace trace_run::output
