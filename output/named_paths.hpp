// The call paths of any number of parts as one tree of functions and source lines, in which inlined
// functions have nodes of their own.
#pragma once

#include <functional>
#include <span>
#include <unordered_map>

#include "output/interner.hpp"
#include "output/summary.hpp"
#include "unwind/symbolizer.hpp"

namespace trace_run::output {

// A function of the program, or of one of its libraries.
struct Routine {
    std::string name;
    std::string mangled;
    std::string module;
    std::string file;  // where it is declared
    std::uint32_t line = 0;

    auto operator<=>(const Routine&) const = default;
};

class NamedPaths {
public:
    // Either a routine at one of its lines, or a traced call.
    struct Place {
        std::uint32_t routine = none;
        std::uint32_t function = none;
        std::string file;
        std::uint32_t line = 0;
        bool is_inlined = false;

        auto operator<=>(const Place&) const = default;
    };
    struct Node {
        std::uint32_t parent;
        std::uint32_t place;
    };
    // What is executing at a frame's address, innermost first.
    using Resolve = std::function<std::vector<unwind::Frame>(const Module&, const PathNode& frame)>;

    explicit NamedPaths(Resolve resolve) : resolve_(std::move(resolve)) {}

    // Returns the innermost node for each of the part's own.
    std::vector<std::uint32_t> add(const Contents& contents);

    // A parent comes before its children.
    [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
    [[nodiscard]] const Place& place_of(std::uint32_t node) const {
        return places_[nodes_[node].place];
    }
    // The node of the function into which this one was inlined, or this one itself.
    [[nodiscard]] std::uint32_t real_frame_of(std::uint32_t node) const;
    [[nodiscard]] const Interner<Routine>& routines() const { return routines_; }
    [[nodiscard]] const Interner<Function>& functions() const { return functions_; }

private:
    std::uint32_t child(std::uint32_t parent, std::uint32_t place);
    std::vector<std::uint32_t> places_at(const Module& module, const PathNode& frame);
    [[nodiscard]] std::uint32_t frame_around(std::uint32_t node, const Function& function) const;
    [[nodiscard]] bool is_body_of_call(std::uint32_t parent, std::uint32_t place) const;

    Resolve resolve_;
    Interner<Routine> routines_;
    Interner<Function> functions_;
    Interner<Place> places_;
    // By module and address, outermost first.
    std::map<Module, std::unordered_map<std::uint64_t, std::vector<std::uint32_t>>> known_places_;
    std::vector<Node> nodes_;
    std::unordered_map<std::uint64_t, std::uint32_t> children_;
};

}  // namespace trace_run::output
