// Anonymous mappings. They are counted with their bytes, but are not heap.
#include <sys/mman.h>

#include <cstdarg>

#include "interpose/memory/heap_call.hpp"
#include "preload/address_table.hpp"
#include "preload/script.hpp"

namespace trace_run::memory {
namespace {

using journal::Role;
using preload::Call;
using preload::next;
namespace event = journal::event;

constexpr Function map_function{"mmap", journal::Api::malloc, Role::map};
constexpr Function remap_function{"mremap", journal::Api::malloc, Role::map};
constexpr Function unmap_function{"munmap", journal::Api::malloc, Role::unmap};

// Where mappings of files start, whose munmap and mremap are left out as their mmap is.
constinit preload::AddressTable<bool> file_mappings;

std::uintptr_t number(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

void note_file_mapping(const void* address) {
    if (address != MAP_FAILED && address != nullptr && preload::may_trace(journal::Api::malloc)) {
        file_mappings.find_or_add(number(address), true);
    }
}

bool forget_file_mapping(const void* address) {
    bool found = false;
    return address != nullptr && file_mappings.take(number(address), found);
}

// `run` returns the address of the new mapping, or MAP_FAILED.
template <class Run>
void* record_mapping(const Function& function, const void* caller, const void* old_address,
                     std::size_t old_size, std::size_t size, Run run) {
    if (is_allocators_business(caller)) return run();
    const bool is_large = std::max(size, old_size) >= large_size;
    Call call(function, is_large ? preload::script_line_or(function, caller) : caller);
    void* address = run();
    if (!call) return address;
    call.stop();
    const bool succeeded = address != MAP_FAILED;
    if (succeeded && size >= large_size) call.take_path();
    if (succeeded) call.count_bytes(size, old_size);
    if (!succeeded || (!is_large && !preload::gate.every_call)) {
        call.finish_or_fold();
        return address;
    }
    if (old_size != 0) call.add(event::Freed{number(old_address), old_size});
    if (size != 0) call.add(event::Allocated{number(address), size});
    call.finish();
    return address;
}

}  // namespace

// Open MPI and UCX watch for unmapped memory by rewriting the code that dlsym gives them for these
// names. That must be libc's, which free calls directly. Calls bind to a version that is not the
// default one, but dlsym passes over it.
#if defined(__x86_64__)
#define FIRST_VERSION "@GLIBC_2.2.5"
#else
#define FIRST_VERSION "@GLIBC_2.17"
#endif
asm(".symver trace_run_versioned_mmap, mmap" FIRST_VERSION
    "\n"
    ".symver trace_run_versioned_mmap64, mmap64" FIRST_VERSION
    "\n"
    ".symver trace_run_versioned_munmap, munmap" FIRST_VERSION
    "\n"
    ".symver trace_run_versioned_mremap, mremap" FIRST_VERSION);

#pragma GCC visibility push(default)
extern "C" {

void* trace_run_versioned_mmap(void* hint, std::size_t size, int protection, int flags,
                               int descriptor, off_t offset) noexcept {
    const auto run = [&] {
        using Real = void*(void*, std::size_t, int, int, int, off_t);
        return next<"mmap", Real>()(hint, size, protection, flags, descriptor, offset);
    };
    if ((flags & MAP_ANONYMOUS) == 0) {
        void* address = run();
        note_file_mapping(address);
        return address;
    }
    void* address =
        record_mapping(map_function, __builtin_return_address(0), nullptr, 0, size, run);
    forget_file_mapping(address);
    return address;
}

[[gnu::alias(
    "trace_run_versioned_mmap")]] decltype(trace_run_versioned_mmap) trace_run_versioned_mmap64;

int trace_run_versioned_munmap(void* address, std::size_t size) noexcept {
    const auto run = [&] {
        preload::memory_epoch.fetch_add(1, std::memory_order_relaxed);
        return next<"munmap", int(void*, std::size_t)>()(address, size) == 0 ? nullptr : MAP_FAILED;
    };
    const void* result =
        forget_file_mapping(address)
            ? run()
            : record_mapping(unmap_function, __builtin_return_address(0), address, size, 0, run);
    return result == MAP_FAILED ? -1 : 0;
}

void* trace_run_versioned_mremap(void* old_address, std::size_t old_size, std::size_t size,
                                 int flags, ...) noexcept {
    // Which flags take the last argument depends on libc's version, so it is always passed on.
    std::va_list rest;
    va_start(rest, flags);
    void* wanted = va_arg(rest, void*);
    va_end(rest);
    const auto run = [&] {
        using Real = void*(void*, std::size_t, std::size_t, int, ...);
        return next<"mremap", Real>()(old_address, old_size, size, flags, wanted);
    };
    if (!forget_file_mapping(old_address)) {
        return record_mapping(remap_function, __builtin_return_address(0), old_address, old_size,
                              size, run);
    }
    void* address = run();
    note_file_mapping(address != MAP_FAILED ? address : old_address);
    return address;
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace trace_run::memory
