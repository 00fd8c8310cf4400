// Calls a new function while another thread holds the lock of the program's malloc. That thread
// makes a traced call before it lets go, as an allocator does that maps more memory.
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <cstddef>

#define PLAIN __attribute__((no_instrument_function))

extern "C" void* __libc_malloc(std::size_t size);
extern "C" void* __libc_realloc(void* block, std::size_t size);

namespace {

volatile bool is_locked, is_wanted;

PLAIN void await_lock() {
    if (is_locked) is_wanted = true;
    while (is_locked) sched_yield();
}

PLAIN void* hold_lock(void* unused) {
    is_locked = true;
    while (!is_wanted) sched_yield();
    close(open("/dev/null", O_RDONLY));
    is_locked = false;
    return unused;
}

}  // namespace

extern "C" PLAIN void* malloc(std::size_t size) noexcept {
    await_lock();
    return __libc_malloc(size);
}

extern "C" PLAIN void* realloc(void* block, std::size_t size) noexcept {
    await_lock();
    return __libc_realloc(block, size);
}

void excluded(int /*unused*/) {}

int main() {
    pthread_t thread;
    pthread_create(&thread, nullptr, hold_lock, nullptr);
    while (!is_locked) sched_yield();
    excluded(0);
    is_wanted = true;
    pthread_join(thread, nullptr);
}
