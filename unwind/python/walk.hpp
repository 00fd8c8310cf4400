// Follows the calling thread's chain of Python frames outwards, without the GIL: only the thread
// itself changes it.
#pragma once

#include <algorithm>
#include <utility>

#include "unwind/python/interpreter.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::unwind::python {

struct Frame {
    std::uintptr_t code;  // unchecked; 0 for the frame with which a loop begins
    std::int64_t index;   // of its instruction
    // Unless 0: this frame and those before it run in the evaluation loop that has this address in
    // its native frame. In 3.10 the chain does not tell.
    std::uintptr_t loop;
};

class Walk {
public:
    Walk(const Interpreter& python, const Peek& peek) : layout_(python.layout), peek_(peek) {
        const std::uintptr_t thread = thread_ = python.thread_state(peek);
        if (thread == 0) return;
        if (layout_.thread.loop != 0) loop_ = peek.word(thread + layout_.thread.loop);
        next_ = peek.word(layout_.thread.frame != 0 ? thread + layout_.thread.frame
                                                    : loop_ + layout_.loop.frame);
    }

    // False at the end, or where the chain is broken.
    [[gnu::always_inline]] bool next(Frame& frame) {
        const Layout::Frame& at = layout_.frame;
        const std::uintptr_t own = next_;
        if (own == 0 || !peek_.has(own, std::max(at.instruction + sizeof own, at.owner + 1UL)))
            return false;
        next_ = Peek::at(own + at.previous);
        if (at.owner != 0 && Peek::at<std::uint8_t>(own + at.owner) >= at.loop_owner) {
            frame = {.loop = own};
            return true;
        }
        constexpr std::uintptr_t reference_tags = 3;
        frame = {Peek::at(own + at.code) & ~reference_tags};
        if (layout_.minor == 10) {
            frame.index = Peek::at<std::int32_t>(own + at.instruction);
            return true;
        }
        const std::uintptr_t first = frame.code + layout_.code.instructions;
        frame.index = static_cast<std::int64_t>(Peek::at(own + at.instruction) - first) / 2;
        if (layout_.minor == 11) {
            const std::uintptr_t outer = outer_loop(loop_);
            if (next_ == peek_.word(outer + layout_.loop.frame))
                frame.loop = std::exchange(loop_, outer);
        }
        return true;
    }

    [[nodiscard]] bool is_at_root() const { return next_ == 0; }

    // For 3.10, where each frame has a loop of its own. The last one lies in the thread's state,
    // and its link is never set.
    [[nodiscard]] std::uintptr_t innermost_loop() const { return loop_; }
    [[nodiscard]] std::uintptr_t outer_loop(std::uintptr_t loop) const {
        constexpr std::size_t state_size = 512;
        return loop != 0 && loop - thread_ >= state_size ? peek_.word(loop + layout_.loop.previous)
                                                         : 0;
    }

private:
    const Layout& layout_;
    const Peek& peek_;
    std::uintptr_t thread_ = 0;
    std::uintptr_t loop_ = 0;
    std::uintptr_t next_ = 0;
};

}  // namespace trace_run::unwind::python

#pragma GCC visibility pop
