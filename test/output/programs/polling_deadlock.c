// Each rank polls for a message from the other, one with a request and one with a probe.
#include <mpi.h>

int main(int argc, char** argv) {
    int rank, value, has_come = 0;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) MPI_Irecv(&value, 1, MPI_INT, 1, 40, MPI_COMM_WORLD, &request);
    while (rank == 0 && !has_come) MPI_Test(&request, &has_come, MPI_STATUS_IGNORE);
    while (!has_come) MPI_Iprobe(0, 41, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
