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
            for (const double end = omp_get_wtime() + 0.06 * rank * omp_get_thread_num();
                 omp_get_wtime() < end;) {
            }
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
