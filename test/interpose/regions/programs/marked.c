#include <trace_run.h>

int main(void) {
    trace_run_begin("outer");
    trace_run_begin("inner"); /* the place */
    trace_run_counter("level", 2);
    trace_run_end(NULL);
    trace_run_pause();
    trace_run_counter("level", 3);
    trace_run_resume();
    trace_run_end("outer");
    return 0;
}
