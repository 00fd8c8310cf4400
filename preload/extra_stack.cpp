#include "preload/extra_stack.hpp"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <utility>

#include "journal/system.hpp"
#include "preload/exclusive.hpp"
#include "preload/pages.hpp"

namespace trace_run::preload {
namespace {

// Stands for no limit.
constexpr std::size_t ample = 1 << 30;

constinit std::size_t extra_size = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local std::size_t first_stack_size = 0;

// The first stack grows when the kernel reads from it, and past its limit that is only an error.
bool grows_to(std::uintptr_t page) { return is_readable_page(page); }

bool map_below(std::uintptr_t end, std::size_t size, int flags) {
    flags |= MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK | MAP_FIXED_NOREPLACE;
    const long start = sys::call(SYS_mmap, end - size, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (static_cast<std::uintptr_t>(start) == end - size) return true;
    // A kernel before 4.17 takes the address for a hint.
    if (start > 0) sys::call(SYS_munmap, start, size);
    return false;
}

// A higher limit would show to the program and its children, and may not be allowed. So the stack
// is grown in full, and memory is put right below it. A last page grows in the stack's place,
// should the program raise the limit.
bool extend_first_stack(std::size_t limit, std::size_t size) {
    const std::size_t page = getauxval(AT_PAGESZ);
    std::uintptr_t bottom = reinterpret_cast<std::uintptr_t>(&limit) / page * page;
    for (std::size_t step = std::bit_floor(limit); step >= page; step /= 2) {
        if (grows_to(bottom - step)) bottom -= step;
    }
    if (!map_below(bottom, size, 0)) return false;
    map_below(bottom - size, page, MAP_GROWSDOWN);
    return true;
}

bool brings_own_stack(const pthread_attr_t& attributes) {
    void* low = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &low, &size);
    return low != nullptr && reinterpret_cast<std::uintptr_t>(low) + size != 0;
}

}  // namespace

void add_to_stacks(std::size_t size) {
    extra_size = size;
    rlimit limit{};
    sys::call(SYS_prlimit64, 0, RLIMIT_STACK, nullptr, &limit);
    first_stack_size = std::min<std::size_t>(limit.rlim_cur, ample);
    if (first_stack_size < ample && extend_first_stack(first_stack_size, size))
        first_stack_size += size;
}

std::size_t own_stack_size() {
    if (first_stack_size != 0) return first_stack_size;
    const Unobserved unobserved;
    pthread_attr_t attributes;
    std::size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return ample;
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    return size;
}

int create_with_extra_stack(const pthread_attr_t*& attributes, Callback<int> create) {
    if (extra_size == 0 || (attributes != nullptr && brings_own_stack(*attributes)))
        return create();
    // A copy shares what the original has allocated, so it is not destroyed.
    pthread_attr_t larger;
    if (attributes != nullptr) {
        larger = *attributes;
    } else if (pthread_getattr_default_np(&larger) != 0) {
        return create();
    }
    std::size_t size = 0;
    pthread_attr_getstacksize(&larger, &size);
    pthread_attr_setstacksize(&larger, std::max(size, size + extra_size));
    const pthread_attr_t* asked = std::exchange(attributes, &larger);
    const int error = create();
    attributes = asked;
    if (asked == nullptr) pthread_attr_destroy(&larger);
    // There may be room for no more than was asked for.
    return error == EAGAIN ? create() : error;
}

}  // namespace trace_run::preload
