// An exit handler that runs after the tracer's needs one thread's lock, and the answer of all
// threads to setuid. Another thread sleeps, and must not notice.
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int started, is_wanted, has_woken;

static void* hold_lock(void* unused) {
    pthread_mutex_lock(&lock);
    started++;
    while (!is_wanted) continue;
    pthread_mutex_unlock(&lock);
    return unused;
}

static void* sleep_on(void* unused) {
    started++;
    poll(NULL, 0, -1);
    has_woken = 1;
    return unused;
}

static void late_handler(int status, void* unused) {
    (void)status, (void)unused;
    is_wanted = 1;
    pthread_mutex_lock(&lock);
    usleep(50000);
    puts(has_woken ? "a sleep was cut short" : "got the lock");
    if (setuid(getuid()) == 0) puts("changed the user");
}

// Before any library's constructor.
static void register_early(void) { on_exit(late_handler, NULL); }
__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = register_early;

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, hold_lock, NULL);
    pthread_create(&thread, NULL, sleep_on, NULL);
    while (started < 2) usleep(1000);
    // Enough to fill a chunk, which starts the writer.
    for (int call = 0; call < 100000; call++) lseek(0, 0, SEEK_CUR);
}
