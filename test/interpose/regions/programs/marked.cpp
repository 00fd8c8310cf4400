// Marks regions well and badly. The argument names the scene.
#include <sys/wait.h>
#include <trace_run.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include "../../../harness/timing.h"

namespace {

[[gnu::noinline]] void spin(double seconds) {
    const auto end = static_cast<clock_t>(seconds * CLOCKS_PER_SEC) + clock();
    while (clock() < end) {
        for (volatile int turn = 0; turn < 100'000;) turn = turn + 1;
    }
}

[[gnu::noinline]] void steps() {
    const trace_run_region all("all <steps>");
    for (int step = 0; step < 3; ++step) {
        trace_run_begin("write");  // the place
        trace_run_counter("residual", 0.5 / (step + 1));
        usleep(2000);
        spin(0.03);
        trace_run_end("write");
    }
    std::thread([] { const trace_run_region own("on a thread"); }).join();
}

void deep(int levels) {
    const trace_run_region level("level");
    if (levels > 1) deep(levels - 1);
}

void names(int count) {
    char name[32];
    for (int number = 0; number < count; ++number) {
        std::snprintf(name, sizeof name, "name %d", number);
        trace_run_begin(name);
        trace_run_end(name);
    }
    const std::string lengthy(5000, 'x');
    const trace_run_region region(lengthy.c_str());
}

void mistakes() {
    trace_run_end("never begun");
    trace_run_begin("first");
    trace_run_begin("second");
    trace_run_end("first");
    trace_run_end("second");
    trace_run_begin("never ended");
}

// The region begins within a traced call, and ends after it.
void handler() {
    std::signal(SIGALRM, [](int) { trace_run_begin("from a handler"); });
    const std::jthread alarm([sleeper = pthread_self()] {
        await_blocked_main_thread();
        pthread_kill(sleeper, SIGALRM);
    });
    sleep(100);
    trace_run_end("from a handler");
}

void forks() {
    const trace_run_region both("both");
    if (fork() != 0) wait(nullptr);
}

void pauses() {
    const trace_run_region around("around");
    trace_run_begin("before");
    trace_run_pause();
    trace_run_end("before");
    trace_run_begin("unseen");
    trace_run_end("unseen");
    void* volatile kept = std::malloc(4 << 20);
    usleep(1000);
    spin(0.2);
    trace_run_begin("after");
    trace_run_resume();
    std::free(kept);
    usleep(1000);
    trace_run_end("after");
}

}  // namespace

int main(int argc, char** argv) {
    const std::string scene = argc > 1 ? argv[1] : "";
    errno = EDOM;
    trace_run_resume();
    if (errno != EDOM) return 1;
    if (scene == "steps") steps();
    if (scene == "deep") deep(std::stoi(argv[2]));
    if (scene == "names") names(std::stoi(argv[2]));
    if (scene == "mistakes") mistakes();
    if (scene == "handler") handler();
    if (scene == "forks") forks();
    if (scene == "pauses") pauses();
    if (scene == "killed") {
        trace_run_begin("doomed");
        std::raise(SIGKILL);
    }
    std::puts("done");
}
