#include "unwind/python/stack.hpp"

namespace trace_run::unwind::python {
namespace {

// Frames that show nothing count too, so that a chain with a cycle ends.
constexpr std::size_t most_steps = 3 * journal::path::max_frames;

// A frame and its loop are linked one after the other, so only the outer ends are sure to agree.
void pair_with_loops(const Walk& walk, std::span<StackFrame> frames, bool has_root) {
    std::size_t loops = 0;
    for (std::uintptr_t loop = walk.outer_loop(walk.innermost_loop());
         has_root && loop != 0 && loops < most_steps; loop = walk.outer_loop(loop)) {
        ++loops;
    }
    if (!has_root) loops = frames.size();
    std::uintptr_t loop = walk.innermost_loop();
    for (std::size_t left = frames.size(); left > 0; --left) {
        for (; loops > left; --loops) loop = walk.outer_loop(loop);
        frames[frames.size() - left].stack = loops != 0 ? loop : 0;
    }
}

}  // namespace

void Stack::read(const Interpreter& python, const Peek& peek) {
    Walk walk(python, peek);
    std::size_t placed = 0;
    const auto place = [&](std::uintptr_t loop) {
        while (placed < depth) frames[placed++].stack = loop;
    };
    lines_.forget();
    Frame frame;
    for (std::size_t steps = 0; walk.next(frame); ++steps) {
        if (depth == frames.size() || steps == most_steps) {
            end = End::too_deep;
            break;
        }
        if (frame.code != 0) {
            const Line line = lines_.of(python.layout, peek, frame);
            if (line.kind == Line::Kind::unreadable) {
                end = End::torn;
                break;
            }
            is_in_tracer |= line.kind == Line::Kind::tracer && depth == 0;
            if (line.kind >= Line::Kind::library) frames[depth++].address = line.address;
        }
        if (frame.loop != 0) place(frame.loop);
    }
    const bool tells_loops = python.layout.minor != 10;
    if (end == End::root && (!walk.is_at_root() || (tells_loops && placed != depth)))
        end = End::torn;
    if (!tells_loops) return pair_with_loops(walk, {frames.data(), depth}, end == End::root);
    place(placed != 0 ? frames[placed - 1].stack : 0);
}

std::size_t Stack::place_and_trim(std::span<const StackFrame> native) {
    const Interpreter* python = interpreter();
    // No loop was reached, as in a deep recursion.
    if (frames[0].stack == 0 && python != nullptr) {
        const auto innermost = std::find_if(native.begin(), native.end(), [&](StackFrame frame) {
            return python->extent.contains(reinterpret_cast<const void*>(frame.address));
        });
        for (StackFrame& frame : std::span(frames.data(), depth)) {
            frame.stack = innermost != native.end() ? innermost->stack : UINTPTR_MAX;
        }
    }
    std::size_t count = native.size();
    while (end != End::root && count > 1 && native[count - 1].stack > frames[depth - 1].stack) {
        --count;
    }
    return count;
}

}  // namespace trace_run::unwind::python
