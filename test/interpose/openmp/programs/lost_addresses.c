/* A thread that leaves a critical section makes libomp forget the first thread's return address. */
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

enum { ROUNDS = 3000 };

static atomic_int is_over;
static volatile long sink;

static void* disturb(void* unused) {
    while (!is_over) {
#pragma omp critical
        sink++;
    }
    return unused;
}

int main(void) {
    pthread_t other;
    omp_get_max_threads();
    pthread_create(&other, NULL, disturb, NULL);
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel num_threads(1) /* region */
        for (int step = 0; step < 10; step++) {
#pragma omp for schedule(dynamic) /* loop */
            for (int i = 0; i < 2; i++) sink++;
        }
    }
    is_over = 1;
    return pthread_join(other, NULL);
}
