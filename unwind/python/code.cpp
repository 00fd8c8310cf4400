#include "unwind/python/code.hpp"

#include <algorithm>

namespace trace_run::unwind::python {
namespace {

constexpr std::size_t most_characters = 1024;
constexpr std::size_t longest_line_table = 64 << 20;

// Told by its name, since a program can have a copy of the interpreter's variable.
class Type {
public:
    consteval explicit Type(std::string_view name_and_zero) : name_(name_and_zero) {}

    // The object's header must be readable.
    [[gnu::always_inline]] bool is_of(const Layout& layout, const Peek& peek,
                                      std::uintptr_t object) {
        const std::uintptr_t type = Peek::at(object + layout.object.type);
        return (type == known_ && type != 0) || learn(layout, peek, type);
    }

private:
    bool learn(const Layout& layout, const Peek& peek, std::uintptr_t type) {
        const std::uintptr_t name = peek.word(type + layout.object.type_name);
        if (!peek.has(name, name_.size()) ||
            name_ != std::string_view(reinterpret_cast<const char*>(name), name_.size())) {
            return false;
        }
        known_ = type;
        return true;
    }

    std::string_view name_;
    preload::Relaxed<std::uintptr_t> known_;
};

using namespace std::string_view_literals;
constinit Type code_type("code\0"sv);
constinit Type text_type("str\0"sv);
constinit Type bytes_type("bytes\0"sv);

std::span<const std::uint8_t> bytes_at(std::uintptr_t address, std::size_t size) {
    return {reinterpret_cast<const std::uint8_t*>(address), size};
}

// For a name that is an instance of a subclass of str, whose characters lie elsewhere.
Text or_unknown(const std::optional<Text>& text) {
    static constexpr std::array<std::uint8_t, 1> question{'?'};
    return text.value_or(Text{question});
}

}  // namespace

void Text::append_to(Utf8& out) const {
    const auto put = [&](std::uint32_t byte) {
        const char letter = static_cast<char>(byte);
        out << std::string_view(&letter, 1);
    };
    for (std::size_t place = 0; place < bytes.size(); place += width) {
        std::uint32_t point = 0;
        for (unsigned byte = 0; byte < width; ++byte) point |= bytes[place + byte] << 8 * byte;
        if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
            put(point != 0 ? point : '?');
            continue;
        }
        int following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
        put(0xff80 >> following | point >> 6 * following);
        while (following-- > 0) put(0x80 | (point >> 6 * following & 0x3f));
    }
}

std::optional<Text> read_text(const Layout& layout, const Peek& peek, std::uintptr_t object) {
    if (!peek.has(object, layout.text.ascii) || !text_type.is_of(layout, peek, object)) return {};
    constexpr unsigned compact = 1 << 5;
    constexpr unsigned ascii = 1 << 6;
    const unsigned state = Peek::at<std::uint8_t>(object + layout.object.text_state);
    const unsigned width = state >> 2 & 7;
    const std::uintptr_t start =
        object + ((state & ascii) != 0 ? layout.text.ascii : layout.text.other);
    const std::size_t size =
        std::min(Peek::at(object + layout.object.size), most_characters) * width;
    if ((state & compact) == 0 || (width != 1 && width != 2 && width != 4) ||
        !peek.has(start, size))
        return {};
    return Text{bytes_at(start, size), width};
}

std::optional<Code> read_code(const Layout& layout, const Peek& peek, std::uintptr_t object) {
    if (!peek.has(object, layout.code.lines + sizeof object) ||
        !code_type.is_of(layout, peek, object)) {
        return {};
    }
    const std::uintptr_t table = Peek::at(object + layout.code.lines);
    if (!peek.has(table, layout.object.bytes) || !bytes_type.is_of(layout, peek, table)) return {};
    const std::size_t size = Peek::at(table + layout.object.size);
    const std::optional<Text> name = read_text(layout, peek, Peek::at(object + layout.code.name));
    const std::optional<Text> file = read_text(layout, peek, Peek::at(object + layout.code.file));
    if ((!name && !file) || size > longest_line_table ||
        !peek.has(table + layout.object.bytes, size)) {
        return {};
    }
    return Code{or_unknown(name), or_unknown(file),
                Peek::at<std::uint32_t>(object + layout.code.first_line),
                bytes_at(table + layout.object.bytes, size)};
}

std::uint64_t Code::fingerprint() const {
    return hash_bytes(name.bytes, hash_bytes(file.bytes, first_line)) | 1;
}

std::uint64_t hash_bytes(std::span<const std::uint8_t> bytes, std::uint64_t seed) {
    std::uint64_t hash = seed + (std::uint64_t{bytes.size()} << 32);
    const auto mix = [&](std::uint64_t word) {
        hash = (hash ^ word) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 29;
    };
    mix(0);
    for (; bytes.size() >= sizeof hash; bytes = bytes.subspan(sizeof hash)) {
        mix(Peek::at(reinterpret_cast<std::uintptr_t>(bytes.data())));
    }
    std::uint64_t rest = 0;
    for (const std::uint8_t byte : bytes) rest = rest << 8 | byte;
    mix(rest);
    return hash;
}

}  // namespace trace_run::unwind::python
