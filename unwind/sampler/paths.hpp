// Turns captured stacks into nodes of a thread's tree of call paths.
#pragma once

#include "journal/paths.hpp"
#include "preload/thread.hpp"
#include "unwind/capture.hpp"
#include "unwind/python/stack.hpp"

#pragma GCC visibility push(hidden)

// The linker's bounds of this library.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], __etext[];

namespace trace_run::unwind {

inline bool is_tracer_code(std::uintptr_t address) {
    const auto start = reinterpret_cast<std::uintptr_t>(__ehdr_start);
    return address - start <= reinterpret_cast<std::uintptr_t>(__etext) - start;
}

using Frames = std::array<StackFrame, journal::path::max_frames>;

struct Path {
    journal::SiteTotals* leaf = nullptr;  // null if the path is new and could not be added
    // The node of each open call; null for one that is not on this stack.
    std::array<journal::SiteTotals*, journal::max_open_calls> calls{};
};

// The tracer's own frames are left out, each open call takes the place of its wrapper, and the
// script's frames that of the interpreter's. With `may_add`, the sites may move.
Path intern(preload::Thread& thread, const Frames& frames, Capture capture, python::Stack& script,
            bool may_add);

// The paths last seen for sites, by stack depth. A site that is called from two depths in turn thus
// needs no stack each time. Zero bytes are an empty table.
class KnownPaths {
public:
    // The index of the call's node plus one, or 0.
    [[nodiscard]] std::uint32_t find(const preload::Thread& thread,
                                     const journal::OpenCall& call) const;
    // Makes these the paths of the open calls' sites, and remembers them.
    void give(preload::Thread& thread, const Path& path);

private:
    struct Entry {
        std::uint32_t frame;
        std::uint32_t site;
        std::uint32_t node;
        std::uint32_t totals_number;  // sites are numbered anew when this changes

        bool operator==(const Entry&) const = default;
    };

    static constexpr unsigned bits = 9;

    static Entry entry_for(const preload::Thread& thread, const journal::OpenCall& call,
                           std::uint32_t node);
    static std::size_t place_for(const Entry& entry) {
        return preload::spread(entry.frame + (std::uint64_t{entry.site} << 32), bits);
    }

    std::array<Entry, 1U << bits> entries_;
};

}  // namespace trace_run::unwind

#pragma GCC visibility pop
