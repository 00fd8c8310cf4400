// One parallel region of two threads.
#include <unistd.h>

int main(void) {
#pragma omp parallel num_threads(2)
    usleep(1000);
    return 0;
}
