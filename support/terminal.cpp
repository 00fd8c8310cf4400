#include "support/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <clocale>
#include <cwchar>
#include <vector>

namespace trace_run::support {
namespace {

bool needs_size = false;

struct Character {
    char32_t code = 0;
    std::size_t size = 1;
    bool valid = false;
};

Character first_character(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80) return {lead, 1, true};
    const std::size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || text.size() < size) return {};
    char32_t code = lead & (0x7fU >> size);
    for (const char byte : text.substr(1, size - 1)) {
        if ((byte & 0xc0) != 0x80) return {};
        code = code << 6 | (byte & 0x3f);
    }
    constexpr std::array<char32_t, 5> smallest_code{0, 0, 0x80, 0x800, 0x10000};
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < smallest_code[size] || code > 0x10ffff || surrogate) return {};
    return {code, size, true};
}

bool is_control(char32_t code) {
    const bool reorders_text =
        (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders_text;
}

std::size_t width_of(char32_t code) {
    if (code < 0x80) return 1;
    static const auto utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    if (utf8 == nullptr) return 1;
    auto* const previous = uselocale(utf8);
    const int width = wcwidth(static_cast<wchar_t>(code));
    uselocale(previous);
    return width < 0 ? 1 : static_cast<std::size_t>(width);
}

std::vector<std::string_view> characters_of(std::string_view text) {
    std::vector<std::string_view> characters;
    for (; !text.empty(); text.remove_prefix(characters.back().size())) {
        characters.push_back(text.substr(0, first_character(text).size));
    }
    return characters;
}

// The bytes of as many characters as fit in `width` columns.
template <class Iterator>
std::size_t bytes_that_fit(Iterator first, Iterator last, std::size_t width) {
    std::size_t bytes = 0;
    for (; first != last && display_width(*first) <= width; ++first) {
        width -= display_width(*first);
        bytes += first->size();
    }
    return bytes;
}

}  // namespace

std::optional<std::size_t> terminal_columns(int descriptor) {
    winsize size{};
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return std::nullopt;
    if (size.ws_col != 0) return size.ws_col;
    return needs_size ? std::nullopt : std::optional(default_columns);
}

void ignore_terminals_without_size() { needs_size = true; }

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const Character character = first_character(text);
        const std::string_view bytes = text.substr(0, character.size);
        text.remove_prefix(character.size);
        if (character.valid && !is_control(character.code)) {
            result += bytes;
            continue;
        }
        for (const char byte : bytes) {
            switch (byte) {
                case '\n': result += "\\n"; break;
                case '\t': result += "\\t"; break;
                case '\r': result += "\\r"; break;
                default: result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
            }
        }
    }
    return result;
}

std::size_t display_width(std::string_view text) {
    std::size_t width = 0;
    while (!text.empty()) {
        const Character character = first_character(text);
        width += width_of(character.code);
        text.remove_prefix(character.size);
    }
    return width;
}

std::string shortened(std::string_view text, std::size_t width) {
    constexpr std::string_view gap = "...";
    if (display_width(text) <= width) return std::string(text);
    if (width <= gap.size()) return std::string(gap.substr(0, width));
    const std::vector<std::string_view> characters = characters_of(text);
    const std::size_t room = width - gap.size();
    const std::size_t head = bytes_that_fit(characters.begin(), characters.end(), room / 2);
    const std::size_t tail =
        bytes_that_fit(characters.rbegin(), characters.rend(), room - room / 2);
    return fmt::format("{}{}{}", text.substr(0, head), gap, text.substr(text.size() - tail));
}

}  // namespace trace_run::support
