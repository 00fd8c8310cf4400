/* A ring whose ranks pause and resume at moments of their own, with messages under way. Every
 * message has a length of its own, so that one that is paired wrongly shows.
 * Usage: pausing together|apart|some SEED */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LAPS = 120 };

static int rank, size;
static char out[LAPS + 1], in[LAPS + 1];

static void lap(int number, MPI_Comm comm, int switch_to) {
    const int right = (rank + 1) % size, left = (rank + size - 1) % size;
    MPI_Request requests[2];
    if (number % 5 == 4) {
        MPI_Sendrecv(out, number, MPI_CHAR, right, 1, in, LAPS, MPI_CHAR, left, 1, comm,
                     MPI_STATUS_IGNORE);
        if (switch_to >= 0) MPI_Pcontrol(switch_to);
    } else {
        MPI_Irecv(in, LAPS, MPI_CHAR, number % 5 == 3 ? MPI_ANY_SOURCE : left, 1, comm, requests);
        MPI_Isend(out, number, MPI_CHAR, right, 1, comm, requests + 1);
        if (switch_to >= 0) MPI_Pcontrol(switch_to);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    if (number % 7 == 0) {
        /* Nobody sends to the right. */
        MPI_Irecv(in, LAPS, MPI_CHAR, right, 2, comm, requests);
        MPI_Cancel(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        MPI_Sendrecv(out, number, MPI_CHAR, right, 3, in, LAPS, MPI_CHAR, left, 3, comm,
                     MPI_STATUS_IGNORE);
        MPI_Barrier(comm);
        MPI_Sendrecv(out, number, MPI_CHAR, left, 2, in, LAPS, MPI_CHAR, right, 2, comm,
                     MPI_STATUS_IGNORE);
    }
    if (number % 3 == 0) MPI_Bcast(in, 1, MPI_CHAR, number / 3 % size, comm);
    if (number % 11 == 0) {
        MPI_Ibarrier(comm, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char** argv) {
    MPI_Comm comm;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int together = strcmp(argv[1], "together") == 0;
    const int pauses = strcmp(argv[1], "some") != 0 || rank != 0;
    unsigned seed = (unsigned)atoi(argv[2]) * 100 + (unsigned)rank;
    if (together) MPI_Pcontrol(0);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int number = 0; number < LAPS; number++) {
        if (together) MPI_Pcontrol(number >= 40 && number < 60);
        const int draw = rand_r(&seed) % 24;
        lap(number, comm, together || !pauses || draw > 4 ? -1 : draw != 0);
    }
    MPI_Finalize();
    if (rank == 0) puts("done");
    return 0;
}
