// capture-stress SAMPLES LIBRARY...: threads throw, load and unload, fork, allocate, raise signals
// and read the clock, each under a 10 kHz timer, until each has so many samples. Prints for each
// activity how many there were, and how many reached the root.
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <thread>

#include "test/unwind/programs/activities.hpp"
#include "unwind/capture.hpp"

using namespace activities;
using namespace trace_run::unwind;

namespace {

struct Tally {
    std::atomic<long> samples;
    std::atomic<long> rooted;
    std::array<std::byte, 4096> private_stack;
};

thread_local Tally tally;
std::span<char*> libraries;

void sample(void* context) {
    std::array<StackFrame, 128> stack;
    ++tally.samples;
    if (capture_from_signal(static_cast<ucontext_t*>(context), stack).reached_root) ++tally.rooted;
}

void capture_or_abort() {
    std::array<StackFrame, 128> stack;
    if (!capture_here(stack).reached_root) std::abort();
}

// The libraries take each other's place, and their frames differ in size.
void loading() {
    for (const char* path : libraries) {
        call_through(path, capture_or_abort);
        forget_modules();
    }
}

void forking() { call_in_child(capture_or_abort); }

void reading_clock() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
}

void signalling() { std::raise(SIGUSR1); }

void run_sampled(const char* name, void (*activity)(), long samples) {
    prepare_thread(tally.private_stack);
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGPROF;
    event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
    timer_t timer{};
    const itimerspec period{{0, 100'000}, {0, 100'000}};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) std::abort();
    timer_settime(timer, 0, &period, nullptr);
    while (tally.samples < samples) activity();
    timer_delete(timer);
    std::printf("%s %ld %ld\n", name, tally.samples.load(), tally.rooted.load());
}

}  // namespace

int main(int count, char** arguments) {
    if (count < 2) return 2;
    const long samples = std::strtol(arguments[1], nullptr, 10);
    libraries = {arguments + 2, arguments + count};

    struct sigaction action {};
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    action.sa_sigaction = [](int, siginfo_t*, void* context) {
        run_on_stack(tally.private_stack.end(), sample, context);
    };
    sigaction(SIGPROF, &action, nullptr);
    std::signal(SIGUSR1, [](int) { capture_or_abort(); });

    const std::array<std::jthread, 6> threads{
        std::jthread(run_sampled, "throw", throwing, samples),
        std::jthread(run_sampled, "load", loading, samples),
        std::jthread(run_sampled, "allocate", allocating, samples),
        std::jthread(run_sampled, "clock", reading_clock, samples),
        std::jthread(run_sampled, "signal", signalling, samples),
        std::jthread(run_sampled, "capture", capture_or_abort, samples)};
    run_sampled("fork", forking, samples);
}
