// Built with -finstrument-functions.
#include <unistd.h>

#include "../../../api/trace_run.h"

static int tiny(int value) { return value + 1; }

static void rest(void) { usleep(20000); }

int main(void) {
    int sum = 0;
    trace_run_begin("phase");
    while (sum < 20000) sum = tiny(sum);
    rest();
    trace_run_end("phase");
    return 0;
}
