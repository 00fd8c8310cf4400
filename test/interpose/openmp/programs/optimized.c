/* What an optimizing compiler makes hard to place. */
#include <omp.h>
#include <unistd.h>

#include "../../../../api/trace_run.h"

static inline __attribute__((always_inline)) void inlined_step(void) {
#pragma omp parallel num_threads(2) /* inlined */
    usleep(1000);
}

int main(void) {
    for (int i = 0; i < 3; i++) {
        trace_run_begin("step");
#pragma omp parallel num_threads(2) /* after */
        {
            usleep(1000);
#pragma omp barrier
        }
        trace_run_end("step");
    }
    inlined_step();
    return 0;
}
