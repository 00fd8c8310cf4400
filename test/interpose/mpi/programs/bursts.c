// Polls in quick bursts with work between them. Prints the nanoseconds of that work, and of the
// rest.
#include <mpi.h>

#include "../../../harness/timing.h"

int main(int argc, char** argv) {
    long long worked = 0;
    int in, out = 0, is_done;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    const long long begin = now_ns();
    for (int burst = 0; burst < 200; burst++) {
        MPI_Irecv(&in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
        for (int poll = 0; poll < 100; poll++) MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        const long long start = now_ns();
        while (now_ns() < start + 500000) continue;
        worked += now_ns() - start;
        for (int poll = 0; poll < 30; poll++) MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        MPI_Send(&out, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    printf("%lld %lld\n", worked, now_ns() - begin - worked);
    MPI_Finalize();
    return 0;
}
