// An exit handler that runs after the tracer's looks whether a sleeping thread has been taken out
// of its sleep, which it must not notice. A thread that is held has all signals blocked.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../../harness/timing.h"

static atomic_int sleeper;

static void* sleep_on(void* unused) {
    sleeper = gettid();
    pause();
    puts("woken");
    return unused;
}

static int is_held(void) {
    char text[4096];
    snprintf(text, sizeof text, "/proc/self/task/%d/status", sleeper);
    FILE* status = fopen(text, "r");
    text[fread(text, 1, sizeof text - 1, status)] = '\0';
    fclose(status);
    return strstr(text, "SigBlk:\tffff") != NULL;
}

static void late_handler(int status, void* unused) {
    (void)status, (void)unused;
    for (int look = 0; look < 3000 && !is_held(); look++) usleep(1000);
    puts(is_held() ? "held" : "free");
}

// Before any library's constructor.
static void register_early(void) { on_exit(late_handler, NULL); }
__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = register_early;

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, sleep_on, NULL);
    while (sleeper == 0) usleep(1000);
    await_blocked(sleeper);
}
