#include "output/summary_file.hpp"

#include <zlib.h>

#include "journal/live_file.hpp"
#include "journal/reader.hpp"
#include "support/error.hpp"
#include "support/output_file.hpp"
#include "support/packing.hpp"

namespace trace_run::output {
namespace {

using Buffer = support::Bytes;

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

std::uint64_t crc_of(journal::Bytes bytes) {
    return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

[[noreturn]] void refuse_damaged(const fs::path& part) {
    throw support::Error("{} is damaged", summary_in(part).native());
}

struct Stored {
    std::uint32_t version;
    Buffer bytes;
};

Stored read_section(const fs::path& part, std::size_t index) {
    const fs::path path = summary_in(part);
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
    std::optional<Value> value = support::unpacked<Value>(bytes, version);
    if (!value) refuse_damaged(part);
    return std::move(*value);
}

}  // namespace

void save_summary(const fs::path& part, const Summary& summary) {
    Header header;
    Buffer bytes(sizeof header);
    auto* section = header.sections.data();
    const auto add = [&](const auto& value) {
        const std::size_t offset = bytes.size();
        support::pack(bytes, value);
        *section++ = {offset, bytes.size() - offset, crc_of(journal::Bytes(bytes).subspan(offset))};
    };
    add(summary.outline);
    add(summary.contents);
    add(summary.stamps);
    std::memcpy(bytes.data(), &header, sizeof header);
    support::OutputFile file(summary_in(part));
    file.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    file.close();
}

void check_summary(const fs::path& part) {
    for (std::size_t index = 0; index < Header{}.sections.size(); ++index)
        read_section(part, index);
}

Outline load_outline(const fs::path& part) { return load<Outline>(part, 0); }
Contents load_contents(const fs::path& part) { return load<Contents>(part, 1); }
Stamps load_stamps(const fs::path& part) { return load<Stamps>(part, 2); }

}  // namespace trace_run::output
