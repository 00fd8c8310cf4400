// Usage: laps LAPS PAUSE_US [ENDING]
// In each lap a rank sends itself a message, and in every hundredth its neighbour. Even ranks use
// MPI_Sendrecv and odd ones MPI_Sendrecv_replace. The file progress.RANK holds the rank's pid and
// the number of laps that it has completed. After the laps, rank 1 meets its ENDING.
// The ranks stay at the end of their first lap for as long as there is a file named hold.
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static volatile long* map_progress(int rank) {
    char name[32];
    snprintf(name, sizeof name, "progress.%d", rank);
    const int file = open(name, O_RDWR | O_CREAT, 0600);
    if (ftruncate(file, 2 * sizeof(long)) != 0) abort();
    long* progress = mmap(NULL, 2 * sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    progress[0] = getpid();
    return progress;
}

static void meet(const char* ending) {
    if (strcmp(ending, "crash") == 0) MPI_Send((void*)8, 4, MPI_INT, 0, 0, MPI_COMM_WORLD);
    if (strcmp(ending, "abort") == 0) abort();
    if (strcmp(ending, "_exit") == 0) _exit(3);
    if (strcmp(ending, "MPI_Abort") == 0) MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(ending, "kill") == 0) raise(SIGKILL);
    while (strcmp(ending, "hang") == 0) pause();
}

int main(int argc, char** argv) {
    const long laps = atol(argv[1]);
    const int pause_us = atoi(argv[2]);
    int rank, ranks, out = 0, in;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    volatile long* progress = map_progress(rank);
    for (long lap = 0; lap < laps; lap++) {
        const int is_far = lap % 100 == 99, peer = is_far ? (rank ^ 1) % ranks : rank;
        if (rank % 2 == 0) {
            MPI_Sendrecv(&out, 1, MPI_INT, peer, 1, &in, 1, MPI_INT, peer, 1, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
        } else {
            MPI_Sendrecv_replace(&out, 1, MPI_INT, peer, 1, peer, 1, MPI_COMM_WORLD,
                                 MPI_STATUS_IGNORE);
        }
        progress[1] = lap + 1;
        while (lap == 0 && syscall(SYS_faccessat, AT_FDCWD, "hold", F_OK) == 0) usleep(1000);
        if (is_far && pause_us != 0) usleep(pause_us);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1 && argc > 3) meet(argv[3]);
    MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    if (rank == 0) puts("ok");
    return 0;
}
