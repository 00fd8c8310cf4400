// Two ranks take ten steps, each with a region, a counter, OpenMP and an exchange. Rank 0 pauses
// the tracing for steps 2 and 3, and rank 1 for steps 5 to 7.
#include <mpi.h>
#include <trace_run.h>
#include <unistd.h>

int main(int argc, char** argv) {
    int rank, in;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 10; step++) {
        if (step == (rank == 0 ? 2 : 5)) trace_run_pause();
        if (step == (rank == 0 ? 4 : 8)) trace_run_resume();
        trace_run_begin("step");
        trace_run_counter("number", step);
#pragma omp parallel num_threads(2)
        {
#pragma omp task
            usleep(200);
#pragma omp critical
            usleep(200);
        }
        MPI_Sendrecv(&step, 1, MPI_INT, 1 - rank, 1, &in, 1, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        trace_run_end("step");
    }
    MPI_Finalize();
    return 0;
}
