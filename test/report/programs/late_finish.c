// The last rank works for a second, and the others wait for it in MPI_Finalize.
#include <mpi.h>
#include <unistd.h>

int main(int argc, char** argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank == ranks - 1) sleep(1);
    MPI_Finalize();
    return 0;
}
