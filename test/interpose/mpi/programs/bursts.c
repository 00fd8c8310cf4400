// Polls in quick bursts with work between them, and prints the nanoseconds of that work.
#include <mpi.h>
#include <stdio.h>
#include <time.h>

static long now_ns(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000 + t.tv_nsec;
}

int main(int argc, char** argv) {
    long worked = 0;
    int in, out = 0, is_done;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    for (int burst = 0; burst < 200; burst++) {
        MPI_Irecv(&in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
        for (int poll = 0; poll < 100; poll++) MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        const long start = now_ns();
        while (now_ns() < start + 500000) continue;
        worked += now_ns() - start;
        for (int poll = 0; poll < 30; poll++) MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        MPI_Send(&out, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    printf("%ld\n", worked);
    MPI_Finalize();
    return 0;
}
