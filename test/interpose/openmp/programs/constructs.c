/* Every construct a known number of times, on three threads. It is C and C++. The tests find a
 * construct's line by the word in the comment after it. */
#include <omp.h>
#include <stdio.h>

enum { ROUNDS = 5, THREADS = 3, ITEMS = 12, TASKS = 7 };

static long sum;
static int order[ITEMS];
static omp_lock_t lock;
static omp_nest_lock_t nest_lock;

static void add(long amount) {
#pragma omp atomic
    sum += amount;
}

static void share_work(void) {
#pragma omp parallel num_threads(THREADS) /* work */
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < ITEMS; i++) add(i);
#pragma omp for schedule(guided) nowait
        for (unsigned long long i = 0; i < ITEMS + (sum < 0); i++) add(1);
#pragma omp barrier
#pragma omp for schedule(dynamic) ordered
        for (int i = 0; i < ITEMS; i++) {
#pragma omp ordered
            order[i] = i == 0 ? 1 : order[i - 1] + 1;
        }
        int copied = 0;
#pragma omp single copyprivate(copied)
        copied = 3;
        add(copied);
    }
}

static void take_locks(void) {
#pragma omp parallel num_threads(THREADS) /* locks */
    {
#pragma omp critical
        add(1);
#pragma omp critical(named)
        add(2);
        omp_set_lock(&lock);
        add(omp_test_lock(&lock));
        omp_unset_lock(&lock);
        omp_set_nest_lock(&nest_lock);
        omp_set_nest_lock(&nest_lock);
        add(omp_test_nest_lock(&nest_lock));
        for (int i = 0; i < 3; i++) omp_unset_nest_lock(&nest_lock);
    }
}

static void run_tasks(void) {
#pragma omp parallel num_threads(THREADS) /* tasks */
    {
#pragma omp single nowait
        {
            for (int i = 0; i < TASKS; i++) {
#pragma omp task firstprivate(i) /* task */
                add(i);
            }
#pragma omp taskwait
#pragma omp taskloop num_tasks(4) /* taskloop */
            for (int i = 0; i < ITEMS; i++) add(i);
        }
    }
}

int main(void) {
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest_lock);
    for (int round = 0; round < ROUNDS; round++) {
        share_work();
        take_locks();
        run_tasks();
#pragma omp parallel sections num_threads(THREADS) /* sections */
        {
#pragma omp section
            add(5);
#pragma omp section
            add(6);
        }
    }
    printf("%ld %d\n", sum, order[ITEMS - 1]);
    return 0;
}
