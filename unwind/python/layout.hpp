// Where each version of CPython keeps what is needed of a thread's frames: offsets in bytes, for a
// 64-bit build with the GIL. A test compares them with the headers of each Python that it is given.
#pragma once

#include <array>
#include <cstdint>

namespace trace_run::unwind::python {

struct Layout {
    using Offset = std::uint8_t;

    int minor;
    // PyThreadState
    struct Thread {
        Offset frame;  // 0 where the loop has it
        Offset loop;
        bool operator==(const Thread&) const = default;
    } thread;
    // Up to 3.12, what each running evaluation loop keeps on the native stack.
    struct Loop {
        Offset frame;
        Offset previous;
        bool operator==(const Loop&) const = default;
    } loop;
    struct Frame {
        Offset code;
        Offset previous;
        Offset instruction;  // an index in 3.10, and later an address
        // From 3.12 a loop begins with a frame on the native stack, whose owner is `loop_owner`.
        Offset owner;
        std::uint8_t loop_owner;
        Offset globals;  // up to 3.11
        bool operator==(const Frame&) const = default;
    } frame;
    struct Code {
        Offset first_line;
        Offset file;
        Offset name;
        Offset lines;
        Offset instructions;
        Offset flags;  // in 3.11
        bool operator==(const Code&) const = default;
    } code;
    // Where a string's characters begin.
    struct Text {
        Offset ascii;
        Offset other;
        bool operator==(const Text&) const = default;
    } text;
    // From 3.15, the list of all threads. The first three are where _PyRuntime states an offset.
    struct Registry {
        Offset interpreters;
        Offset next_interpreter;
        Offset threads;
        Offset next_thread;
        Offset thread_id;
        bool operator==(const Registry&) const = default;
    } registry;
    struct Object {
        Offset type = 8;
        Offset size = 16;
        Offset type_name = 24;
        Offset bytes = 32;
        Offset text_state = 32;
        bool operator==(const Object&) const = default;
    } object;

    bool operator==(const Layout&) const = default;
};

inline constexpr std::array layouts{
    Layout{10, {24, 48}, {0, 8}, {32, 24, 96, 0, 0, 48}, {40, 104, 112, 120}, {48, 72}},
    Layout{11, {0, 56}, {8, 16}, {32, 48, 56, 0, 0, 8}, {72, 112, 128, 136, 184, 48}, {48, 72}},
    Layout{12, {0, 56}, {0, 8}, {0, 8, 56, 70, 3}, {68, 112, 128, 136, 192}, {40, 56}},
    Layout{13, {72}, {}, {0, 8, 56, 70, 3}, {68, 112, 128, 136, 200}, {40, 56}},
    Layout{14, {72}, {}, {0, 8, 56, 74, 3}, {68, 112, 128, 136, 208}, {40, 56}},
    Layout{
        15, {72}, {}, {0, 8, 56, 74, 3}, {68, 112, 128, 136, 208}, {40, 56}, {40, 64, 72, 8, 176}},
};

// Null for a version that is not known.
constexpr const Layout* layout_of(int minor) {
    for (const Layout& layout : layouts) {
        if (layout.minor == minor) return &layout;
    }
    return nullptr;
}

}  // namespace trace_run::unwind::python
