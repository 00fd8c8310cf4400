// Two ranks exchange a message every 10 ms, 100 times. The file spans.RANK says when.
#include <mpi.h>

#include "../../harness/timing.h"

int main(int argc, char** argv) {
    int rank, token = 0;
    char name[32];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(name, sizeof name, "spans.%d", rank);
    FILE* spans = fopen(name, "w");
    for (int step = 0; step < 100; step++) {
        const long long begin = run_age_ns();
        MPI_Sendrecv_replace(&token, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        fprintf(spans, "%lld %lld\n", begin, run_age_ns());
        usleep(10000);
    }
    fclose(spans);
    return MPI_Finalize();
}
