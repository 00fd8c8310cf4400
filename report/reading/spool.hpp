// Blocks of numbers that are written once and read back, in either direction. The first few
// megabytes stay in memory, and the rest go to a nameless file in TMPDIR.
#pragma once

#include <cstdint>
#include <vector>

#include "journal/codec.hpp"

namespace trace_run::report {

class Block {
public:
    template <class... Numbers>
    void put(Numbers... numbers) {
        constexpr std::size_t room = sizeof...(Numbers) * journal::max_number_size;
        if (size_ + room > bytes_.size()) bytes_.resize(2 * (size_ + room));
        std::byte* out = bytes_.data() + size_;
        ((out = journal::put_number(out, static_cast<std::uint64_t>(numbers))), ...);
        size_ = static_cast<std::size_t>(out - bytes_.data());
    }

    template <class Number = std::uint64_t>
    Number take() {
        const std::byte* in = bytes_.data() + taken_;
        const int extra = std::countr_zero(static_cast<std::uint8_t>(*in));
        std::uint64_t word = 0;
        std::memcpy(&word, in + extra / 8, sizeof word);
        taken_ += extra + 1;
        if (extra == 8) return static_cast<Number>(word);
        return static_cast<Number>(word << (56 - 8 * extra) >> (57 - 7 * extra));
    }

    [[nodiscard]] bool exhausted() const { return taken_ == size_; }
    [[nodiscard]] std::size_t size() const { return size_; }

private:
    friend class Spool;

    std::vector<std::byte> bytes_;
    std::size_t size_ = 0;
    std::size_t taken_ = 0;
};

class Spool {
public:
    using Position = std::uint64_t;  // between two blocks

    static constexpr std::size_t usual_bytes_in_memory = std::size_t{4} << 20;

    Spool() : Spool(usual_bytes_in_memory) {}
    explicit Spool(std::size_t bytes_in_memory) : bytes_in_memory_(bytes_in_memory) {}
    ~Spool();
    Spool(const Spool&) = delete;
    Spool& operator=(const Spool&) = delete;

    // Empties the block. Throws Error if there is no room.
    void append(Block& block);
    [[nodiscard]] Position end() const { return on_disk_ + tail_.size(); }

    // Read the block after or before the position, and move it past that block.
    void read_next(Position& position, Block& block) const;
    void read_previous(Position& position, Block& block) const;

private:
    void flush();
    void read(Position from, void* into, std::size_t size) const;
    void read_block(Position from, std::uint32_t size, Block& block) const;

    std::size_t bytes_in_memory_;
    std::vector<std::byte> tail_;
    Position on_disk_ = 0;
    int file_ = -1;
};

}  // namespace trace_run::report
