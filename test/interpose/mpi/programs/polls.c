// Usage: polls COUNT
// Twice: so many polls that find nothing, and then a message to oneself. Prints how often each
// series was held up.
#include <mpi.h>

#include "../../../harness/timing.h"

#define POLL_OFTEN(poll)                                           \
    do {                                                           \
        int stalls = 0;                                            \
        for (long long i = 0, before = now_ns(); i < count; i++) { \
            poll;                                                  \
            const long long after = now_ns();                      \
            stalls += i > 0 && after - before > 50000;             \
            before = after;                                        \
        }                                                          \
        printf("%d\n", stalls);                                    \
    } while (0)

int main(int argc, char** argv) {
    const int count = atoi(argv[1]);
    int found, out = 0, in;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    POLL_OFTEN(MPI_Iprobe(0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE));
    MPI_Sendrecv(&out, 1, MPI_INT, 0, 0, &in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);

    MPI_Irecv(&in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    POLL_OFTEN(MPI_Test(&request, &found, MPI_STATUS_IGNORE));
    MPI_Send(&out, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
