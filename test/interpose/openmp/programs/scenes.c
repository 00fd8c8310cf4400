/* Usage: scenes SCENE. Each is a function here. */
#include <fcntl.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../../../../api/trace_run.h"
#include "../../../harness/timing.h"

enum { OFTEN = 6000 };

static volatile long sink;

// Thread 1 returns once all others have gone on, and have fallen asleep at the next barrier.
static void let_others_wait(void) {
    static long threads[3];
    static int arrivals;
    threads[omp_get_thread_num()] = syscall(SYS_gettid);
    arrive(&arrivals);
    if (omp_get_thread_num() != 1) return;
    await_arrivals(&arrivals, omp_get_num_threads());
    for (int other = 0; other < omp_get_num_threads(); other += 2) await_blocked(threads[other]);
}

__attribute__((noinline)) static void burn(double duration) {
    const long long end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + (long long)(duration * 1e9);
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end) {
        for (int i = 0; i < 20000; i++) sink = i;
    }
}

__attribute__((noinline)) static void uneven_step(void) {
#pragma omp parallel num_threads(2) /* uneven */
    burn(omp_get_thread_num() == 1 ? 0.04 : 0.002);
    sink++;
}

static void uneven(void) {
    for (int i = 0; i < 5; i++) uneven_step();
}

static void serial(void) {
#pragma omp parallel num_threads(4)
    usleep(20000);
    burn(0.2);
}

/* One of the many is long. */
static void tiny(void) {
    for (int i = 0; i < OFTEN; i++) {
#pragma omp parallel num_threads(2) /* tiny */
        {
            if (i == OFTEN / 2) let_others_wait();
            if (i == OFTEN / 2 && omp_get_thread_num() == 1) usleep(20000);
        }
    }
}

/* One of the many is long, and another leaves a task to its last barrier. */
static void tiny_alone(void) {
    for (int i = 0; i < OFTEN; i++) {
#pragma omp parallel num_threads(1)
        {
            if (i == OFTEN / 2) usleep(1000);
            if (i == OFTEN - 1) {
#pragma omp task
                sink++;
            }
        }
    }
}

static void tiny_inside(void) {
#pragma omp parallel num_threads(2)
    for (int i = 0; i < OFTEN; i++) {
#pragma omp critical
        sink++;
#pragma omp barrier
    }
#pragma omp parallel num_threads(2)
#pragma omp single nowait
    for (int i = 0; i < OFTEN; i++) {
#pragma omp task
        sink++;
    }
}

static void nested(void) {
    omp_set_max_active_levels(2);
    for (int size = 1; size <= 4; size++) {
#pragma omp parallel num_threads(size % 4 + 1) /* outer */
        {
#pragma omp parallel num_threads(2) /* inner */
            sink++;
        }
    }
}

static void calls(void) {
    const int file = open("/dev/null", O_WRONLY);
#pragma omp parallel num_threads(2)
    {
        void* volatile block = malloc(100);
        free(block);
        if (write(file, "x", 1) != 1) abort();
        usleep(1000);
    }
    const pid_t child = fork();
    if (child == 0) {
#pragma omp parallel num_threads(1) /* child */
        sink++;
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

static void killed_inside(void) {
#pragma omp parallel num_threads(3)
    {
        let_others_wait();
        if (omp_get_thread_num() == 1) {
#pragma omp critical
            raise(SIGKILL);
        }
    }
}

static void killed_after(void) {
    const long long start = now_ns();
#pragma omp parallel num_threads(2)
    usleep(omp_get_thread_num() == 0 ? 20000 : 0);
    usleep((useconds_t)((now_ns() - start) / 500));
    raise(SIGKILL);
}

static void one_long_region(void) {
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 30; i++) {
        usleep(10000);
#pragma omp barrier
    }
}

static void until_700_ms(void) {
    int is_over = 0;
#pragma omp parallel num_threads(2)
    while (!is_over) {
        usleep(10000);
#pragma omp barrier
        if (omp_get_thread_num() == 0) is_over = run_age_ns() > 700000000;
#pragma omp barrier
    }
}

static void paused(void) {
    trace_run_pause();
#pragma omp parallel num_threads(2)
    sink++;
#pragma omp parallel num_threads(2) /* resumed */
    {
#pragma omp barrier
        trace_run_resume();
#pragma omp barrier
    }
    trace_run_pause();
#pragma omp parallel num_threads(2) /* resumed at its end */
    trace_run_resume();
}

/* Thread 1 waits through the pauses: within a region, at its end, and at the last one's end. */
static void pauses_within(void) {
    for (int round = 0; round < 2; round++) {
#pragma omp parallel num_threads(2)
        for (int step = 0; step < 2; step++) {
            if (omp_get_thread_num() == 0) {
                usleep(20000);
                trace_run_pause();
                usleep(100000);
                trace_run_resume();
            }
            if (step == 0) {
#pragma omp barrier
            }
        }
        trace_run_pause();
        usleep(100000);
        trace_run_resume();
    }
}

static void resumed_uneven(void) {
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        trace_run_resume();
        for (int i = 0; i < 3; i++) {
            burn(omp_get_thread_num() == 1 ? 0.03 : 0.001);
#pragma omp barrier
        }
    }
}

static void killed_while_waiting(void) {
#pragma omp parallel num_threads(2)
    {
        let_others_wait();
        if (omp_get_thread_num() == 1) {
            usleep(100000);
            raise(SIGKILL);
        }
#pragma omp barrier
        sink++;
    }
}

static void descend(int levels) {
    volatile char here;
    static volatile char* above;
    if (levels == 0) printf("%ld\n", (long)(above - &here));
    above = &here;
    if (levels == 0) return;
#pragma omp task if (0)
    descend(levels - 1);
}

/* Prints the stack that one level takes. */
static void deep_tasks(void) {
#pragma omp parallel num_threads(1)
    descend(100);
}

int main(int argc, char** argv) {
#define SCENE(name) \
    if (argc == 2 && strcmp(argv[1], #name) == 0) return name(), 0
    SCENE(uneven);
    SCENE(serial);
    SCENE(tiny);
    SCENE(tiny_alone);
    SCENE(tiny_inside);
    SCENE(nested);
    SCENE(calls);
    SCENE(paused);
    SCENE(pauses_within);
    SCENE(resumed_uneven);
    SCENE(killed_while_waiting);
    SCENE(deep_tasks);
    SCENE(killed_inside);
    SCENE(killed_after);
    SCENE(one_long_region);
    SCENE(until_700_ms);
    return 2;
}
