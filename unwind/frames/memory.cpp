#include "unwind/frames/memory.hpp"

#include <pthread.h>
#include <sys/auxv.h>

#include <atomic>

#include "journal/system.hpp"
#include "preload/pages.hpp"

namespace trace_run::unwind {
namespace {

constexpr std::uintptr_t page_size = 4096;  // The smallest.
// An address further below the known stack than this is taken to be on another one.
constexpr std::uintptr_t largest_stack_step = 16 << 20;

// pthread_getattr_np would tell the bounds, but allocates and opens a file. So the known part
// starts at the top and grows downward, page by page, until it meets the guard.
struct ThreadStack {
    std::uintptr_t top;
    std::uintptr_t low;
    bool met_guard;
    std::uintptr_t private_low;
    std::size_t private_size;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadStack thread_stack{};

void find_stack_top() {
    // The kernel's random bytes lie above the first stack, and a thread's descriptor above its own.
    const bool is_first = sys::call(SYS_gettid) == sys::call(SYS_getpid);
    const std::uintptr_t top = (is_first ? getauxval(AT_RANDOM) : pthread_self()) | (page_size - 1);
    thread_stack.low = top + 1;
    std::atomic_signal_fence(std::memory_order_release);
    thread_stack.top = top + 1;
}

}  // namespace

Memory::Memory() {
    if (thread_stack.top == 0) find_stack_top();
    stack_low_ = thread_stack.low;
    stack_size_ = thread_stack.top - stack_low_;
}

void Memory::prepare_thread(std::span<const std::byte> private_stack) {
    thread_stack.private_size = 0;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread_stack.private_low = reinterpret_cast<std::uintptr_t>(private_stack.data());
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread_stack.private_size = private_stack.size();
    Memory().check(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)));
}

bool Memory::is_mapped(std::uintptr_t page) {
    return Memory().is_known_stack(page, 1) || preload::is_readable_page(page);
}

bool Memory::check(std::uintptr_t address) {
    const std::uintptr_t page = address & ~(page_size - 1);
    if (page == checked_page_) return true;
    if (address - thread_stack.private_low < thread_stack.private_size) return true;
    while (!thread_stack.met_guard && page < stack_low_ &&
           stack_low_ - page <= largest_stack_step) {
        thread_stack.met_guard = !preload::is_readable_page(stack_low_ - page_size);
        if (thread_stack.met_guard) break;
        thread_stack.low = stack_low_ -= page_size;
        stack_size_ += page_size;
    }
    if (page - stack_low_ >= stack_size_ && !preload::is_readable_page(page)) return false;
    checked_page_ = page;
    return true;
}

}  // namespace trace_run::unwind
