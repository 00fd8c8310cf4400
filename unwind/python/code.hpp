// What a code object says of itself.
#pragma once

#include <optional>
#include <span>

#include "journal/text.hpp"
#include "unwind/python/interpreter.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::unwind::python {

using Utf8 = journal::FixedText<3072>;

// A str, as Python stores it.
struct Text {
    std::span<const std::uint8_t> bytes;
    unsigned width = 1;  // of a character

    // What a file name had that was no UTF-8 comes out as it went in.
    void append_to(Utf8& out) const;
};

std::optional<Text> read_text(const Layout& layout, const Peek& peek, std::uintptr_t object);

struct Code {
    Text name;
    Text file;
    std::uint32_t first_line;
    std::span<const std::uint8_t> lines;

    // Of the name and the place. An address would not do: the next code object may get it. Never 0.
    [[nodiscard]] std::uint64_t fingerprint() const;
    // Python makes up some code, as for a call of __init__, and shows it in no traceback.
    [[nodiscard]] bool is_made_up() const { return name.bytes.data() == file.bytes.data(); }
};

// Nothing if that is no code object, or no longer.
std::optional<Code> read_code(const Layout& layout, const Peek& peek, std::uintptr_t object);

std::uint64_t hash_bytes(std::span<const std::uint8_t> bytes, std::uint64_t seed);

}  // namespace trace_run::unwind::python

#pragma GCC visibility pop
