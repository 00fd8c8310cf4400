// A block lies between two copies of its size, all in memory or all in the file.
#include "report/reading/spool.hpp"

#include <unistd.h>

#include <cstdlib>

#include "support/error.hpp"

namespace trace_run::report {
namespace {

std::string temporary_folder() {
    const char* folder = std::getenv("TMPDIR");
    return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

[[noreturn]] void refuse() {
    const std::string cause = support::errno_text();
    throw support::Error("cannot use a temporary file in {}: {}; set TMPDIR to a folder with room",
                         temporary_folder(), cause);
}

}  // namespace

Spool::~Spool() {
    if (file_ >= 0) close(file_);
}

void Spool::append(Block& block) {
    const auto size = static_cast<std::uint32_t>(block.size_);
    const auto size_bytes = std::as_bytes(std::span(&size, 1));
    if (tail_.size() + size + 2 * sizeof size > bytes_in_memory_) flush();
    tail_.insert(tail_.end(), size_bytes.begin(), size_bytes.end());
    tail_.insert(tail_.end(), block.bytes_.begin(), block.bytes_.begin() + size);
    tail_.insert(tail_.end(), size_bytes.begin(), size_bytes.end());
    block.size_ = block.taken_ = 0;
}

void Spool::flush() {
    if (file_ < 0) {
        std::string path = temporary_folder() + "/trace-report-XXXXXX";
        file_ = mkstemp(path.data());
        if (file_ < 0) refuse();
        unlink(path.c_str());
    }
    for (std::span<const std::byte> rest = tail_; !rest.empty();) {
        const ssize_t written = write(file_, rest.data(), rest.size());
        if (written < 0) refuse();
        rest = rest.subspan(written);
    }
    on_disk_ += tail_.size();
    tail_.clear();
}

void Spool::read(Position from, void* into, std::size_t size) const {
    if (from >= on_disk_) {
        std::memcpy(into, tail_.data() + (from - on_disk_), size);
    } else if (pread(file_, into, size, static_cast<off_t>(from)) != static_cast<ssize_t>(size)) {
        refuse();
    }
}

void Spool::read_block(Position from, std::uint32_t size, Block& block) const {
    block.bytes_.resize(size + journal::max_number_size);  // take() reads whole words
    block.size_ = size;
    block.taken_ = 0;
    read(from, block.bytes_.data(), size);
}

void Spool::read_next(Position& position, Block& block) const {
    std::uint32_t size = 0;
    read(position, &size, sizeof size);
    read_block(position + sizeof size, size, block);
    position += size + 2 * sizeof size;
}

void Spool::read_previous(Position& position, Block& block) const {
    std::uint32_t size = 0;
    read(position - sizeof size, &size, sizeof size);
    position -= size + 2 * sizeof size;
    read_block(position + sizeof size, size, block);
}

}  // namespace trace_run::report
