// Reads an interpreter's data, whose pointers may be stale or half written.
#pragma once

#include "preload/pages.hpp"
#include "preload/script.hpp"
#include "unwind/frames/memory.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::unwind::python {

enum class Trust : bool {
    // The thread may be anywhere, such as just past a `free`: the kernel is asked about each page.
    nothing,
    // It is making a call: pages that were there since the last munmap still are.
    known_pages,
};

// The interpreter gives a frame's memory back before it has unlinked the frame.
constexpr Trust trust_during(journal::Role call) {
    return call == journal::Role::deallocate || call == journal::Role::unmap ? Trust::nothing
                                                                             : Trust::known_pages;
}

class Peek {
public:
    // Moving the epoch on by two leaves the one between to this reader alone.
    explicit Peek(Trust trust)
        : epoch_(trust == Trust::nothing
                     ? preload::memory_epoch.fetch_add(2, std::memory_order_relaxed) + 1
                     : preload::memory_epoch.load(std::memory_order_relaxed)) {}

    [[nodiscard, gnu::always_inline]] bool has(std::uintptr_t address, std::size_t size) const {
        const std::uintptr_t end = address + size;
        if (end < address || end >> address_bits != 0) return false;
        for (std::uintptr_t page = address >> page_bits; page << page_bits < end; ++page) {
            const std::uint64_t mark = page | epoch_ << (address_bits - page_bits);
            preload::Relaxed<std::uint64_t>& known = pages[preload::spread(page, cache_bits)];
            if (known == mark) continue;
            if (!Memory::is_mapped(page << page_bits)) return false;
            known = mark;
        }
        return true;
    }

    // Only where `has` said yes.
    template <class Value = std::uintptr_t>
    static Value at(std::uintptr_t address) {
        Value value;
        __builtin_memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
        return value;
    }

    // 0 if it cannot be read.
    [[nodiscard]] std::uintptr_t word(std::uintptr_t address) const {
        return has(address, sizeof address) ? at(address) : 0;
    }

private:
    static constexpr unsigned address_bits = 48;
    static constexpr unsigned page_bits = 12;
    static constexpr unsigned cache_bits = 12;

    static inline constinit std::array<preload::Relaxed<std::uint64_t>, 1U << cache_bits> pages{};

    std::uint64_t epoch_;
};

}  // namespace trace_run::unwind::python

#pragma GCC visibility pop
