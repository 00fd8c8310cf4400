/* Blocks and allocates at sites that two functions share, at the same depth of the stack. */
#include <pthread.h>

#include "../../harness/timing.h"

#define FUNCTION __attribute__((noipa)) static void

static int ends[2], fetches;
static void* volatile block;

static void* feed(void* unused) {
    for (int fetch = 1; fetch <= 2; fetch++) {
        await_arrivals(&fetches, fetch);
        await_blocked_main_thread();
        usleep(fetch == 1 ? 60000 : 20000);
        if (write(ends[1], "x", 1) != 1) abort();
    }
    return unused;
}

FUNCTION fetch(size_t size) {
    char byte;
    arrive(&fetches);
    if (read(ends[0], &byte, 1) != 1) abort();
    block = malloc(size);
    free(block);
    block = NULL;
}

FUNCTION patient(void) {
    fetch(8 << 20);
    block = NULL;
}

FUNCTION hasty(void) {
    fetch(2 << 20);
    block = NULL;
}

FUNCTION nibble(void) {
    for (int i = 0; i < 100000; i++) {
        block = malloc(24);
        free(block);
    }
}

int main(void) {
    pthread_t feeder;
    if (pipe(ends) != 0 || pthread_create(&feeder, NULL, feed, NULL) != 0) abort();
    patient();
    hasty();
    nibble();
    pthread_join(feeder, NULL);
}
