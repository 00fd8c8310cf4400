/* Two ranks. Rank 1 waits for rank 0 at one site, which two functions reach at the same depth of
 * the stack: 60 ms under `patient` and 20 ms under `hasty`. Then both make short calls from one
 * site at two depths. */
#include <mpi.h>

#include "../../harness/timing.h"

#define FUNCTION __attribute__((noipa)) static void
#define IN_LINE static inline __attribute__((always_inline)) void

static int rank;
static volatile double x;

/* Until this process and the other have each had so much more CPU time. */
FUNCTION compute(int milliseconds, pid_t other) {
    clockid_t clocks[2] = {CLOCK_THREAD_CPUTIME_ID};
    if (clock_getcpuclockid(other, &clocks[1]) != 0) abort();
    const long long starts[2] = {clock_ns(clocks[0]), clock_ns(clocks[1])};
    for (int each = 0; each < 2; each++) {
        while (clock_ns(clocks[each]) < starts[each] + milliseconds * 1000000LL)
            for (int i = 0; i < 50000; i++) x = x * 0.999 + 0.5;
    }
}

/* The question shows rank 0 that this call has begun, so it is long whoever came first. */
FUNCTION ask(int bytes) {
    const int self = getpid();
    char answer[100];
    MPI_Sendrecv(&self, 1, MPI_INT, 0, 0, answer, bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    x = 0;
}

/* Rank 0's calls may be short. In line, each has a site of its own, and so only one path. */
IN_LINE exchange(int milliseconds, int bytes) {
    const char answer[100] = {0};
    int other;
    if (rank == 1) {
        ask(bytes);
        return;
    }
    MPI_Recv(&other, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    compute(milliseconds, other);
    MPI_Send(answer, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
}

FUNCTION patient(void) {
    exchange(60, 100);
    x = 1;
}

FUNCTION hasty(void) {
    exchange(20, 7);
    x = 2;
}

IN_LINE inlined_reduce(void) {
    int one = 1, sum;
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF);
}

FUNCTION reduce(void) {
    inlined_reduce();
    x = 3;
}

FUNCTION deeper(void) {
    reduce();
    x = 4;
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < 3; round++) {
        patient();
        hasty();
    }
    for (int round = 0; round < 1000; round++) {
        reduce();
        deeper();
        deeper();
    }
    MPI_Finalize();
}
