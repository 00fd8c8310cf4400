// Reads through pointers that may be wrong.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace trace_run::unwind {

// Asks the kernel about each page, except on the part of this thread's stack that is known to be
// there. What else it learns holds only briefly, so an object serves one capture.
class Memory {
public:
    Memory();

    static void prepare_thread(std::span<const std::byte> private_stack);
    // Whether the page that starts here can be read just now.
    static bool is_mapped(std::uintptr_t page);

    [[nodiscard]] bool is_known_stack(std::uintptr_t address, std::size_t size) const {
        const std::uintptr_t within = address - stack_low_;
        return within < stack_size_ && within + size <= stack_size_;
    }

    // For at most a page.
    bool is_readable(std::uintptr_t address, std::size_t size) {
        return is_known_stack(address, size) || (check(address) && check(address + size - 1));
    }

    template <class Value>
    bool read(std::uintptr_t address, Value& value) {
        if (!is_readable(address, sizeof value)) return false;
        __builtin_memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
        return true;
    }

private:
    bool check(std::uintptr_t address);

    std::uintptr_t stack_low_;
    std::uintptr_t stack_size_;
    std::uintptr_t checked_page_ = 1;
};

}  // namespace trace_run::unwind
