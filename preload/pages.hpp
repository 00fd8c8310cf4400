// Memory for the tracer's own tables, taken from the kernel so that the program's heap stays as it
// is.
#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <cstddef>

#include "journal/system.hpp"

namespace trace_run::preload {

// Null on failure. Without a descriptor the memory is zeroed, and costs nothing until it is
// touched.
inline void* map_pages(std::size_t size, long descriptor = -1, std::uint64_t offset = 0) {
    const int flags = descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    const long address =
        sys::call(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE, flags, descriptor, offset);
    return address < 0 ? nullptr : reinterpret_cast<void*>(address);
}

// For types whose zero bytes are a valid value.
template <class Item>
Item* map_array(std::size_t count) {
    return static_cast<Item*>(map_pages(count * sizeof(Item)));
}

inline void unmap_pages(void* address, std::size_t size) { sys::call(SYS_munmap, address, size); }

// Keeps the addresses valid for code that still points there, but cuts them off from their file.
inline void disown_pages(void* address, std::size_t size) {
    sys::call(SYS_mmap, address, size, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

// The kernel copies the mask in before it rejects the operation. Unlike process_vm_readv, this call
// is allowed in every container.
inline bool is_readable_page(std::uintptr_t page) {
    constexpr int no_operation = -1;
    return page != 0 && sys::call(SYS_rt_sigprocmask, no_operation, page, nullptr,
                                  sizeof(std::uint64_t)) == -EINVAL;
}

// Hands out zeroed items that are never freed. Not thread-safe.
template <class Item>
class Arena {
public:
    Item* take() {
        if (left_ == 0) {
            next_ = map_array<Item>(batch);
            if (next_ == nullptr) return nullptr;
            left_ = batch;
        }
        --left_;
        return next_++;
    }

private:
    static constexpr std::size_t batch = 65536 / sizeof(Item);
    Item* next_ = nullptr;
    std::size_t left_ = 0;
};

// The top `bits` of a multiplicative hash.
constexpr std::size_t spread(std::uint64_t key, unsigned bits) {
    return key * 0x9e3779b97f4a7c15 >> (64 - bits);
}

}  // namespace trace_run::preload
