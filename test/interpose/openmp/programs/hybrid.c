/* MPI from within parallel regions, in which one thread of rank 1 has most of the work. */
#include <mpi.h>
#include <omp.h>
#include <unistd.h>

int main(int argc, char** argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 4; step++) {
#pragma omp parallel num_threads(2) /* step */
        {
            if (omp_get_thread_num() == 0) MPI_Barrier(MPI_COMM_SELF);
            if (omp_get_thread_num() == 1 && rank == 1) usleep(200000);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
