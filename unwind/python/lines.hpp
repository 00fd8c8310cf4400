// Turns a frame into the address that stands for its function and line (journal/python.hpp).
#pragma once

#include "unwind/python/walk.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::unwind::python {

struct Line {
    enum class Kind : std::uint8_t { unreadable, made_up, tracer, library, program };

    Kind kind;
    std::uintptr_t address = 0;
};

// A function is defined in the journal when it is first seen.
Line line_of(const Layout& layout, const Peek& peek, const Frame& frame);

// A deep stack, such as that of an import, is a recursion through a few lines. No code object goes
// while one stack is read.
class RecentLines {
public:
    void forget() { filled_ = 0; }

    Line of(const Layout& layout, const Peek& peek, const Frame& frame) {
        const std::size_t place =
            preload::spread(frame.code + (static_cast<std::uint64_t>(frame.index) << 32), bits);
        Entry& entry = entries_[place];
        if ((filled_ >> place & 1) == 0 || entry.code != frame.code || entry.index != frame.index) {
            entry = {frame.code, frame.index, line_of(layout, peek, frame)};
            filled_ |= std::uint64_t{1} << place;
        }
        return entry.line;
    }

private:
    struct Entry {
        std::uintptr_t code;
        std::int64_t index;
        Line line;
    };

    static constexpr unsigned bits = 6;
    std::uint64_t filled_;  // a bit for each entry
    std::array<Entry, 1U << bits> entries_;
};

}  // namespace trace_run::unwind::python

#pragma GCC visibility pop
