/* What GCC made of a parallel region, and of a parallel loop, before version 4.9. */
#include <stdbool.h>
#include <stdio.h>

void GOMP_parallel_start(void (*body)(void*), void* data, unsigned threads);
void GOMP_parallel_loop_dynamic_start(void (*body)(void*), void* data, unsigned threads, long start,
                                      long end, long step, long chunk);
bool GOMP_loop_dynamic_next(long* start, long* end);
void GOMP_loop_end_nowait(void);
void GOMP_parallel_end(void);

static void region(void* sum) { __atomic_fetch_add((long*)sum, 100, __ATOMIC_RELAXED); }

static void loop(void* sum) {
    for (long start, end; GOMP_loop_dynamic_next(&start, &end);)
        __atomic_fetch_add((long*)sum, start, __ATOMIC_RELAXED);
    GOMP_loop_end_nowait();
}

int main(void) {
    long sum = 0;
    GOMP_parallel_start(region, &sum, 3);
    region(&sum);
    GOMP_parallel_end();
    GOMP_parallel_loop_dynamic_start(loop, &sum, 2, 0, 10, 1, 1);
    loop(&sum);
    GOMP_parallel_end();
    printf("%ld\n", sum);
    return 0;
}
