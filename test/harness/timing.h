// For test programs whose result must not depend on how they are scheduled: clocks with which to
// state what happened, and handshakes. These make raw system calls, which leave nothing in a trace.
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static inline long long clock_ns(clockid_t clock) {
    struct timespec time;
    if (clock_gettime(clock, &time) != 0) abort();
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static inline long long now_ns(void) { return clock_ns(CLOCK_MONOTONIC); }

// The time by which --delay and --duration go.
static inline long long run_age_ns(void) {
    const char* start = getenv("TRACE_RUN_START");
    return clock_ns(CLOCK_REALTIME) - (start != NULL ? strtoll(start, NULL, 10) : 0);
}

static inline void doze(void) {
    const struct timespec a_while = {0, 200000};
    syscall(SYS_nanosleep, &a_while, NULL);
}

// Returns once that thread of this process is blocked in the kernel. A wait within the tracer does
// not count; it is told by the mask, since the tracer blocks all signals meanwhile.
static inline void await_blocked(long thread) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%ld/status", thread);
    for (;; doze()) {
        char status[4096] = {0};
        const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
        if (syscall(SYS_read, file, status, sizeof status - 1) <= 0) abort();
        syscall(SYS_close, file);
        if (strstr(status, "State:\tS") != NULL && strstr(status, "SigBlk:\tffff") == NULL) return;
    }
}

static inline void await_blocked_main_thread(void) { await_blocked(syscall(SYS_getpid)); }

// Zeros at first, and the same memory for all processes in this working folder.
static inline void* shared_memory(size_t size) {
    const long file = syscall(SYS_openat, AT_FDCWD, "shared-memory", O_RDWR | O_CREAT, 0600);
    if (syscall(SYS_ftruncate, file, size) != 0) abort();
    const long memory = syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0L);
    syscall(SYS_close, file);
    return (void*)memory;
}

static inline void arrive(int* arrivals) { __atomic_fetch_add(arrivals, 1, __ATOMIC_SEQ_CST); }

static inline void await_arrivals(const int* arrivals, int count) {
    while (__atomic_load_n(arrivals, __ATOMIC_SEQ_CST) < count) doze();
}
