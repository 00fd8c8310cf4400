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
    Step enter(std::uint32_t function, std::uint32_t path) {
        const Turn turn{function, path, open_.empty() ? none : open_.back(), previous_};
        RecentStep& recent = recent_steps_[turn.hash() % recent_steps_.size()];
        if (recent.turn != turn) [[unlikely]]
            recent = {turn, find_step(function, path)};
        open_.push_back(previous_ = recent.step.context);
        return recent.step;
    }
    std::uint32_t leave() {
        const std::uint32_t context = open_.back();
        open_.pop_back();
        previous_ = contexts_[context].parent;
        return context;
    }
    Step sample(std::uint32_t path);
    // The next record is another thread's.
    void forget_previous() { previous_ = open_.empty() ? none : open_.back(); }

    [[nodiscard]] const std::vector<CallingContext>& all() const { return contexts_; }

private:
    enum class Use : std::uint8_t { call, call_without_stack, sample };

    // All that a step depends on. A loop takes the same few again and again.
    struct Turn {
        std::uint32_t function = none;
        std::uint32_t path = none;
        std::uint32_t host = none;
        std::uint32_t previous = none;

        bool operator==(const Turn&) const = default;
        [[nodiscard]] std::uint32_t hash() const {
            return (function + path * 31 + host * 1021 + previous * 65599) * 0x9e3779b1U >> 16;
        }
    };
    struct RecentStep {
        Turn turn;
        Step step{};
    };

    Step find_step(std::uint32_t function, std::uint32_t path);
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
    std::array<RecentStep, 256> recent_steps_;
    std::vector<std::uint32_t> open_;
    std::uint32_t previous_ = none;
};

}  // namespace trace_run::output
