#include "output/convert/contexts.hpp"

#include <algorithm>

namespace trace_run::output {

// The program's own code runs inside a range, a parallel region or a program.
bool Contexts::hides_frames(std::uint32_t node) const {
    if (tree_[node].function == none) return false;
    const Function& function = functions_[tree_[node].function];
    return !function.is_program && function.api != journal::Api::openmp &&
           function.api != journal::Api::nvtx && !journal::is_region(function.role);
}

bool Contexts::is_frame_of(std::uint32_t node, std::uint32_t region) const {
    const PathNode& frame = tree_[node];
    if (frame.function != none || tree_[region].function == none) return false;
    const Origin& origin = functions_[tree_[region].function].origin.value;
    return origin.module != none && frame.module == origin.module &&
           frame.address - frame.function_offset == origin.address;
}

std::uint32_t Contexts::child(const CallingContext& context) {
    const auto [entry, is_new] = numbers_.try_emplace(context, next_index(contexts_));
    if (is_new) {
        contexts_.push_back(context);
        depths_.push_back(depth_of(context.parent) + 1);
    }
    return entry->second;
}

// The nodes of `path` that were not on the stack when `host` was entered.
std::vector<std::uint32_t> Contexts::part_within(std::uint32_t host, std::uint32_t path) const {
    std::vector<std::uint32_t> inner = tree_.path_to(path);
    if (host != none && hides_frames(contexts_[host].node)) return {};
    // A region without a stack is a function's frame, or was inlined into the one around it.
    for (; host != none && contexts_[host].whole == none; host = contexts_[host].parent) {
        const auto own = std::find_if(inner.rbegin(), inner.rend(), [&](std::uint32_t node) {
            return is_frame_of(node, contexts_[host].node);
        });
        if (own != inner.rend()) return {own.base(), inner.end()};
    }
    if (host == none) return inner;
    const std::vector<std::uint32_t> outer = tree_.path_to(contexts_[host].node);
    const auto [first, other] = std::mismatch(
        inner.begin(), inner.end(), outer.begin(), outer.end(),
        [&](std::uint32_t a, std::uint32_t b) { return tree_.is_same_function(a, b); });
    inner.erase(inner.begin(), first);
    return inner;
}

std::uint32_t Contexts::make(Use use, std::uint32_t host, std::uint32_t path) {
    if (use == Use::call_without_stack) return child({host, path, none});
    std::vector<std::uint32_t> nodes = part_within(host, path);
    if (nodes.empty()) {
        if (use == Use::call) return child({host, path, path});
        return child({contexts_[host].parent, contexts_[host].node, path});
    }
    if (use == Use::sample) {
        const auto call = std::find_if(nodes.begin(), nodes.end(),
                                       [&](std::uint32_t node) { return hides_frames(node); });
        if (call != nodes.end()) nodes.erase(call + 1, nodes.end());
    }
    std::uint32_t context = host;
    for (const std::uint32_t node : nodes) {
        context = child({context, node, node == nodes.back() ? path : node});
    }
    return context;
}

std::uint32_t Contexts::find(Use use, std::uint32_t path) {
    const std::uint32_t host = open_.empty() ? none : open_.back();
    const auto [entry, is_new] =
        found_[static_cast<std::size_t>(use)].try_emplace(std::uint64_t{host} << 32 | path);
    if (is_new) entry->second = make(use, host, path);
    return entry->second;
}

// One more than the functions that were entered on the way from the previous context.
std::uint32_t Contexts::distance_to(std::uint32_t context) const {
    std::uint32_t ours = context;
    std::uint32_t theirs = previous_;
    // The nodes just below those two.
    std::uint32_t our_node = none;
    std::uint32_t their_node = none;
    const auto climb = [&](std::uint32_t& from, std::uint32_t& node) {
        node = contexts_[from].node;
        from = contexts_[from].parent;
    };
    while (ours != theirs) {
        depth_of(ours) >= depth_of(theirs) ? climb(ours, our_node) : climb(theirs, their_node);
    }
    // Two places in one function are two contexts, but the function was not left.
    const bool has_moved_on =
        our_node != none && their_node != none && tree_.is_same_function(our_node, their_node);
    return depth_of(context) - depth_of(ours) + (has_moved_on ? 0 : 1);
}

Contexts::Step Contexts::find_step(std::uint32_t function, std::uint32_t path) {
    const std::uint32_t context = path != none
                                      ? find(Use::call, path)
                                      : find(Use::call_without_stack, tree_.call(none, function));
    return {context, distance_to(contexts_[context].parent) + 1};
}

Contexts::Step Contexts::sample(std::uint32_t path) {
    const std::uint32_t context = find(Use::sample, path);
    const Step step{context, distance_to(context)};
    previous_ = context;
    return step;
}

}  // namespace trace_run::output
