// The calling contexts of one location: what its timeline shows of each call path.
//
// Records must nest within the calls that are open, whatever their stacks say. A sample in a traced
// call shows as that call, so that its time stays MPI's, say, and is not spread over the library's
// functions. Each context keeps the whole path for the reports.
#pragma once

#include "output/convert/path_tree.hpp"
#include "output/interner.hpp"

namespace trace_run::output {

class Contexts {
public:
    // The context, and OTF2's unwind distance from the location's previous one.
    struct Step {
        std::uint32_t context;
        std::uint32_t distance;
    };

    Contexts(PathTree& tree, const Interner<Function>& functions)
        : tree_(tree), functions_(functions) {}

    // `path` ends in the function's node, or is `none` if the call has no stack.
    Step enter(std::uint32_t function, std::uint32_t path);
    std::uint32_t leave();
    Step sample(std::uint32_t path);
    // The next record is another thread's.
    void forget_previous() { previous_ = open_.empty() ? none : open_.back(); }

    [[nodiscard]] const std::vector<CallingContext>& all() const { return contexts_; }

private:
    enum class Use : std::uint8_t { call, call_without_stack, sample };

    std::uint32_t find(Use use, std::uint32_t path);
    std::uint32_t make(Use use, std::uint32_t host, std::uint32_t path);
    std::uint32_t child(const CallingContext& context);
    [[nodiscard]] std::vector<std::uint32_t> part_within(std::uint32_t host,
                                                         std::uint32_t path) const;
    [[nodiscard]] bool hides_frames(std::uint32_t node) const;
    [[nodiscard]] bool is_frame_of(std::uint32_t node, std::uint32_t region) const;
    [[nodiscard]] std::uint32_t depth_of(std::uint32_t context) const {
        return context != none ? depths_[context] : 0;
    }
    [[nodiscard]] std::uint32_t distance_to(std::uint32_t context) const;

    PathTree& tree_;
    const Interner<Function>& functions_;
    std::vector<CallingContext> contexts_;
    std::vector<std::uint32_t> depths_;
    std::map<CallingContext, std::uint32_t> numbers_;
    std::array<std::unordered_map<std::uint64_t, std::uint32_t>, 3> found_;  // for each use
    std::vector<std::uint32_t> open_;
    std::uint32_t previous_ = none;
};

}  // namespace trace_run::output
