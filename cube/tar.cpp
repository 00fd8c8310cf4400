#include "cube/tar.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <optional>

#include "journal/layout.hpp"
#include "journal/text.hpp"
#include "support/error.hpp"

namespace trace_run::cube {
namespace {

using support::Error;

constexpr std::size_t block_size = 512;

struct HeaderField {
    std::size_t offset;
    std::size_t size;

    [[nodiscard]] std::string_view in(std::string_view header) const {
        return header.substr(offset, size);
    }
    void set(std::string& header, std::string_view text) const {
        header.replace(offset, text.size(), text);
    }
};

constexpr HeaderField name_field{0, 100};
constexpr HeaderField mode_and_ids_field{100, 24};
constexpr HeaderField size_field{124, 12};
constexpr HeaderField time_field{136, 12};
constexpr HeaderField checksum_field{148, 8};
constexpr HeaderField kind_field{156, 1};
constexpr HeaderField magic_field{257, 5};
constexpr HeaderField version_field{263, 2};
constexpr HeaderField owner_field{journal::layout::cube_owner_offset, 32};

// Octal, or from 8 GiB on binary behind a first byte of 0x80.
std::optional<std::uint64_t> member_size(std::string_view field) {
    std::uint64_t size = 0;
    if (field.front() == '\x80') {
        for (const char c : field.substr(1)) size = size << 8 | static_cast<unsigned char>(c);
        return size;
    }
    field = journal::trimmed(journal::take_until(field, '\0'));
    const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), size, 8);
    return error == std::errc{} && end == field.data() + field.size() ? std::optional(size)
                                                                      : std::nullopt;
}

// CUBE announces a member of 8 GiB or more by a record "LENGTH size=BYTES" in a member before it.
std::optional<std::uint64_t> announced_size(std::string_view records) {
    constexpr std::string_view key = " size=";
    const std::size_t at = records.find(key);
    std::uint64_t size = 0;
    if (at == std::string_view::npos) return std::nullopt;
    records.remove_prefix(at + key.size());
    return journal::parse_number(journal::take_until(records, '\n'), size) ? std::optional(size)
                                                                           : std::nullopt;
}

}  // namespace

TarReader::TarReader(std::string path) : path_(std::move(path)) {
    struct stat status {};
    if (stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
        throw Error("{} is not a regular file; give a profile.cubex", path_);
    }
    file_.reset(std::fopen(path_.c_str(), "re"));
    if (!file_) throw Error("cannot read {}: {}", path_, support::errno_text());
    const auto size = static_cast<std::uint64_t>(status.st_size);
    if (size < block_size || magic_field.in(read_at(0, block_size)) != "ustar") {
        const bool is_packed = size >= 2 && read_at(0, 2) == "\x1f\x8b";
        throw Error("{} is not a CUBE4 profile: {}", path_,
                    size == 0   ? "it is empty; its run may not have ended properly"
                    : is_packed ? "it is compressed; unpack it with gunzip"
                                : "it does not start as a tar archive; give a profile.cubex");
    }
    list_members(size);
}

// The checksums are not looked at, because some releases of CUBE write wrong ones.
void TarReader::list_members(std::uint64_t file_size) {
    std::optional<std::uint64_t> announced;
    for (std::uint64_t offset = 0;;) {
        const std::string place = fmt::format("byte {}", std::min(offset, file_size));
        if (offset + block_size > file_size) refuse(place, "the file is cut off");
        const std::string header = read_at(offset, block_size);
        if (header.find_first_not_of('\0') == std::string::npos) return;
        const auto size = announced ? announced : member_size(size_field.in(header));
        if (!size || magic_field.in(header) != "ustar") refuse(place, "this is no tar header");
        std::string_view name = name_field.in(header);
        name = journal::base_name(journal::take_until(name, '\0'));
        offset += block_size;
        if (*size > file_size - offset) {
            refuse(name, fmt::format("the file is cut off after {} of this member's {} bytes",
                                     file_size - offset, *size));
        }
        announced.reset();
        if (kind_field.in(header) == "x") {
            announced = announced_size(read_at(offset, std::min<std::uint64_t>(*size, 1 << 16)));
        } else {
            members_[std::string(name)] = {std::string(name), offset, *size};
        }
        offset += (*size + block_size - 1) / block_size * block_size;
    }
}

std::string TarReader::read_at(std::uint64_t offset, std::uint64_t size) const {
    std::string bytes(size, '\0');
    if (fseeko(file_.get(), static_cast<off_t>(offset), SEEK_SET) != 0 ||
        std::fread(bytes.data(), 1, size, file_.get()) != size) {
        throw Error("cannot read {}: {}", path_,
                    std::feof(file_.get()) != 0 ? "it has shrunk" : support::errno_text());
    }
    return bytes;
}

TarReader::Member TarReader::open(const std::string& name) const {
    if (!has(name)) refuse(name, "the archive has no such member");
    return members_.at(name);
}

std::string TarReader::take(Member& member, std::uint64_t size) const {
    if (size > member.left) refuse(member.name, "it ends too early");
    member.offset += size;
    member.left -= size;
    return read_at(member.offset - size, size);
}

void TarReader::refuse(std::string_view place, std::string_view cause) const {
    throw Error("{} is no sound CUBE4 profile: {}: {}; copy or record it again", path_, place,
                cause);
}

void TarWriter::begin(std::string_view name, std::uint64_t size) {
    constexpr std::uint64_t largest_octal = 077777777777;
    pad();
    std::string header(block_size, '\0');
    name_field.set(header, name);
    mode_and_ids_field.set(header, fmt::format("0000644{0}0000000{0}0000000", '\0'));
    std::string binary_size = "\x80";
    for (int byte = 10; byte >= 0; --byte) {
        binary_size += static_cast<char>(byte < 8 ? size >> 8 * byte : 0);
    }
    size_field.set(header, size <= largest_octal ? fmt::format("{:011o}", size) : binary_size);
    time_field.set(header, fmt::format("{:011o}", time(nullptr)));
    kind_field.set(header, "0");
    magic_field.set(header, "ustar");
    version_field.set(header, "00");
    owner_field.set(header, journal::layout::cube_owner);
    checksum_field.set(header, std::string(checksum_field.size, ' '));
    unsigned sum = 0;
    for (const char c : header) sum += static_cast<unsigned char>(c);
    checksum_field.set(header, fmt::format("{:06o}{}", sum, '\0'));
    write(header);
}

void TarWriter::write(std::string_view bytes) {
    file_.write(bytes);
    written_ += bytes.size();
}

void TarWriter::finish() {
    pad();
    write(std::string(2 * block_size, '\0'));
    file_.close();
}

void TarWriter::pad() { write(std::string(-written_ % block_size, '\0')); }

}  // namespace trace_run::cube
