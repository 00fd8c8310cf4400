// A message goes round the ranks, and rank 1 holds it up. Rank 0 then writes the file argv[1].
#include <mpi.h>

#include "../../harness/timing.h"

enum { LAPS = 4, MESSAGE_BYTES = 3000, FILE_BYTES = 3 << 20, HEAP_BYTES = 64 << 20 };

__attribute__((noinline)) static void crunch(int milliseconds) {
    const clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);
    while (clock() < end) {
        for (volatile int spin = 0; spin < 100000; spin++) continue;
    }
}

int main(int argc, char** argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    struct {
        int allocated, receiving, done;
    }* arrivals = shared_memory(sizeof *arrivals);
    char* buffer = calloc(1, HEAP_BYTES);
    // All ranks have their blocks for as long as any is in the ring.
    arrive(&arrivals->allocated);
    await_arrivals(&arrivals->allocated, ranks);
    for (int lap = 0; lap < LAPS; lap++) {
        for (int turn = 0; turn < ranks; turn++) {
            const int next = (turn + 1) % ranks;
            if (rank == turn) {
                if (rank == 1) {
                    await_arrivals(&arrivals->receiving, (lap + 1) * ranks);
                    crunch(lap == 2 ? 250 : 100);
                }
                MPI_Send(buffer, MESSAGE_BYTES * (rank + 1), MPI_BYTE, next, lap, MPI_COMM_WORLD);
            } else if (rank == next) {
                arrive(&arrivals->receiving);
                MPI_Recv(buffer, HEAP_BYTES, MPI_BYTE, turn, lap, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
            }
        }
    }
    arrive(&arrivals->done);
    await_arrivals(&arrivals->done, ranks);
    if (rank == 0) {
        const int file = open(argv[1], O_WRONLY | O_CREAT, 0600);
        if (write(file, buffer, FILE_BYTES) != FILE_BYTES) return 1;  // the write
        close(file);
    }
    free(buffer);
    return MPI_Finalize();
}
