// Each run has the one fault that its argument names. Every rank prints its number, what the fault
// cost at least and at most, and its time in MPI, in nanoseconds. Work is mostly sleep, so that
// ranks may share a processor.
#include <mpi.h>
#include <pthread.h>

#include "../../harness/timing.h"

enum { STEPS = 5, THREADS = 4, MOST_RANKS = 4, DELAY_MS = 120, FLOOD_NS = 150000000 };

static int rank, ranks;
static long long planted_ns;  // waiting that this rank has surely caused
static _Atomic long long lost_ns;
static struct {
    int arrivals;
    long long finalize_ns[MOST_RANKS];
} * shared;

#define TIMED(statement)                  \
    do {                                  \
        const long long start = now_ns(); \
        statement;                        \
        lost_ns += now_ns() - start;      \
    } while (0)

static void work(int milliseconds) { usleep(1000 * milliseconds); }

static void sum_up(void) {
    double own = 1, sum;
    TIMED(MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
}

static void balanced(void) {
    for (int step = 0; step < STEPS; step++) {
        work(100);
        sum_up();
    }
}

// The others go ahead in the order of their ranks, and wait for all that the culprit then does.
static void hold_up(int culprit, void (*delay)(void)) {
    static int step;
    const int place = rank == culprit ? ranks - 1 : rank - (rank > culprit);
    await_arrivals(&shared->arrivals, step++ * ranks + place);
    if (rank == culprit) {
        const long long start = now_ns();
        delay();
        planted_ns += (now_ns() - start) * (ranks - 1);
    }
    arrive(&shared->arrivals);
}

static void work_longer(void) { work(DELAY_MS); }

static void slow_rank(void) {
    for (int step = 0; step < STEPS; step++) {
        work(30);
        hold_up(ranks / 2, work_longer);
        sum_up();
    }
}

static void chain(void) {
    int token = 0;
    for (int step = 0; step < STEPS; step++) {
        work(30);
        hold_up(0, work_longer);
        if (rank > 0)
            TIMED(MPI_Recv(&token, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        if (rank < ranks - 1) MPI_Send(&token, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    }
}

static void write_checkpoint(void) {
    static char block[4 << 20];
    const int file = open("checkpoint", O_WRONLY | O_CREAT, 0600);
    for (const long long end = now_ns() + 500000000; now_ns() < end;) {
        if (pwrite(file, block, sizeof block, 0) < 0) MPI_Abort(MPI_COMM_WORLD, 1);
    }
    close(file);
}

static void serial_io(void) {
    work(100);
    hold_up(0, write_checkpoint);
    sum_up();
}

static void* hold_the_lock(void* lock) {
    for (int step = 0; step < STEPS; step++) {
        TIMED(pthread_mutex_lock(lock));
        work(20);
        pthread_mutex_unlock(lock);
        work(1);
    }
    return NULL;
}

static void contended_lock(void) {
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_t threads[THREADS];
    for (int each = 0; each < THREADS; each++)
        pthread_create(&threads[each], NULL, hold_the_lock, &lock);
    for (int each = 0; each < THREADS; each++) pthread_join(threads[each], NULL);
    planted_ns = lost_ns;
}

static void flood(void) {
    const int right = (rank + 1) % ranks, left = (rank + ranks - 1) % ranks;
    const MPI_Comm all = MPI_COMM_WORLD;
    double out = 0, in;
    MPI_Status status;
    for (long long before = now_ns(); planted_ns < FLOOD_NS;) {
        MPI_Sendrecv(&out, 1, MPI_DOUBLE, right, 0, &in, 1, MPI_DOUBLE, left, 0, all, &status);
        const long long took = now_ns() - before;
        before += took;
        lost_ns += took;
        // In a longer lap the rank may have had no processor.
        if (took < 20000) planted_ns += took;
    }
}

int main(int argc, char** argv) {
    const struct {
        const char* name;
        void (*run)(void);
    } faults[] = {{"balanced", balanced},   {"slow_rank", slow_rank}, {"chain", chain},
                  {"serial_io", serial_io}, {"lock", contended_lock}, {"flood", flood}};
    int level;
    shared = shared_memory(sizeof *shared);
    long long in_mpi_ns = -now_ns();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    in_mpi_ns += now_ns();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (size_t each = 0; each < sizeof faults / sizeof faults[0]; each++) {
        if (strcmp(argv[1], faults[each].name) == 0) faults[each].run();
    }
    const long long own = shared->finalize_ns[rank] = now_ns();
    MPI_Finalize();
    in_mpi_ns += lost_ns + now_ns() - own;
    long long last = own;
    for (int other = 0; other < ranks; other++) {
        if (shared->finalize_ns[other] > last) last = shared->finalize_ns[other];
    }
    // A traced call that is held up would be a finding of its own.
    char line[100];
    const int length = snprintf(line, sizeof line, "%d %lld %lld %lld\n", rank, planted_ns,
                                lost_ns + last - own, in_mpi_ns);
    syscall(SYS_write, STDOUT_FILENO, line, length);
    return 0;
}
