/* deep DEPTH SECONDS: computes at the bottom of so many frames, reached by paths that seldom recur.
 * Prints how old the run was when it had had 40 ms of CPU time. */
#include "../../harness/timing.h"

static volatile double x;

__attribute__((noipa)) static void descend(int depth) {
    if (depth == 0) {
        for (int i = 0; i < 100000; i++) x = x * 0.999 + 0.5;
    } else if (rand() % 2 == 0) {
        descend(depth - 1);
        x = 1;
    } else {
        x = 2;
        descend(depth - 1);
        x = 3;
    }
}

int main(int argc, char** argv) {
    long long age = 0;
    while (argc == 3 && clock() < atof(argv[2]) * CLOCKS_PER_SEC) {
        descend(atoi(argv[1]));
        if (age == 0 && clock() >= CLOCKS_PER_SEC / 25) age = run_age_ns();
    }
    printf("%lld\n", age);
}
