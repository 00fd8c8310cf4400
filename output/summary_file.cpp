#include "output/summary_file.hpp"

#include <zlib.h>

#include <fstream>

#include "journal/codec.hpp"
#include "journal/live_file.hpp"
#include "journal/reader.hpp"
#include "support/error.hpp"

namespace trace_run::output {
namespace {

using Buffer = std::vector<std::byte>;

struct Section {
    std::uint64_t offset;
    std::uint64_t size;
    std::uint64_t crc;
};

struct Header {
    std::array<char, 12> magic{'t', 'r', 'a', 'c', 'e', '-', 'r', 'u', 'n', ' ', 's', '\n'};
    std::uint32_t version = summary_version;
    std::array<Section, 3> sections{};
};

template <class Value>
concept Sequence = requires(Value value) {
    value.emplace_back();
};

// Structs are their fields in order, and lists their length and their items.
template <class Value>
void put(Buffer& out, const Value& value) {
    if constexpr (journal::Number<Value>) {
        std::array<std::byte, journal::max_number_size> bytes{};
        out.insert(out.end(), bytes.data(), journal::put(bytes.data(), value));
    } else if constexpr (std::is_same_v<Value, std::string>) {
        put(out, value.size());
        const auto bytes = std::as_bytes(std::span(value));
        out.insert(out.end(), bytes.begin(), bytes.end());
    } else if constexpr (Sequence<Value>) {
        put(out, value.size());
        for (const auto& item : value) put(out, item);
    } else {
        journal::with_fields(value, [&](const auto&... fields) { (put(out, fields), ...); });
    }
}

template <class Value>
void get(journal::Decoder& in, std::uint32_t version, Value& value) {
    if constexpr (journal::Number<Value>) {
        in.get(value);
    } else if constexpr (std::is_same_v<Value, std::string>) {
        std::string_view text;
        in.get(text);
        value = text;
    } else if constexpr (Sequence<Value>) {
        std::uint64_t count = 0;
        in.get(count);
        for (; count != 0 && !in.failed(); --count) get(in, version, value.emplace_back());
    } else if constexpr (requires { Value::first_version; }) {
        if (version >= Value::first_version) get(in, version, value.value);
    } else {
        journal::with_fields(value, [&](auto&... fields) { (get(in, version, fields), ...); });
    }
}

std::uint64_t crc_of(journal::Bytes bytes) {
    return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

[[noreturn]] void refuse_damaged(const fs::path& part) {
    throw support::Error("{} is damaged", (part / "summary").native());
}

struct Stored {
    std::uint32_t version;
    Buffer bytes;
};

Stored read_section(const fs::path& part, std::size_t index) {
    const fs::path path = part / "summary";
    const sys::File file(path.c_str(), O_RDONLY);
    if (file.descriptor() == -ENOENT) refuse_damaged(part);
    // Not an Error, so that a passing failure is not taken for damage.
    if (!file) {
        throw std::system_error(static_cast<int>(-file.descriptor()), std::generic_category(),
                                "cannot read " + path.native());
    }
    Header header;
    const auto header_bytes = std::as_writable_bytes(std::span(&header, 1));
    if (journal::read_at(file, 0, header_bytes) != sizeof header ||
        header.magic != Header{}.magic) {
        refuse_damaged(part);
    }
    if (header.version > summary_version)
        throw journal::NewerFormat(path, header.version, summary_version);
    const Section& section = header.sections.at(index);
    if (section.size > fs::file_size(path)) refuse_damaged(part);
    Buffer bytes(section.size);
    if (journal::read_at(file, section.offset, bytes) != bytes.size() ||
        crc_of(bytes) != section.crc) {
        refuse_damaged(part);
    }
    return {header.version, std::move(bytes)};
}

template <class Value>
Value load(const fs::path& part, std::size_t index) {
    const auto [version, bytes] = read_section(part, index);
    journal::Decoder decoder(bytes);
    Value value;
    get(decoder, version, value);
    if (decoder.failed() || decoder.remaining() != 0) refuse_damaged(part);
    return value;
}

}  // namespace

void save_summary(const fs::path& part, const Summary& summary) {
    Header header;
    Buffer bytes(sizeof header);
    auto* section = header.sections.data();
    const auto add = [&](const auto& value) {
        const std::size_t offset = bytes.size();
        put(bytes, value);
        *section++ = {offset, bytes.size() - offset, crc_of(journal::Bytes(bytes).subspan(offset))};
    };
    add(summary.outline);
    add(summary.contents);
    add(summary.stamps);
    std::memcpy(bytes.data(), &header, sizeof header);
    const fs::path path = part / "summary";
    std::ofstream file(path, std::ios::binary);
    file.write(reinterpret_cast<const char*>(bytes.data()),
               static_cast<std::streamsize>(bytes.size()));
    file.close();
    if (!file) throw support::Error("cannot write {}: {}", path.native(), support::errno_text());
}

void check_summary(const fs::path& part) {
    for (std::size_t index = 0; index < Header{}.sections.size(); ++index)
        read_section(part, index);
}

Outline load_outline(const fs::path& part) { return load<Outline>(part, 0); }
Contents load_contents(const fs::path& part) { return load<Contents>(part, 1); }
Stamps load_stamps(const fs::path& part) { return load<Stamps>(part, 2); }

}  // namespace trace_run::output
