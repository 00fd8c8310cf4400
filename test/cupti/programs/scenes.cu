// Things that CUDA programs do. The first argument chooses one.
#include <cuda_profiler_api.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <ctime>
#include <thread>

#include "examples/cuda/common.cuh"
#include "test/harness/timing.h"

__global__ void ncclDevKernel_AllReduce() {}

void launch(int count, unsigned long long nanoseconds = 1000, cudaStream_t stream = nullptr) {
    for (int index = 0; index < count; ++index) spin<<<1, 32, 0, stream>>>(nanoseconds);
}

__attribute__((noinline)) void wait_for_gpu() { CHECK(cudaDeviceSynchronize()); }

__attribute__((noinline)) void prepare_input(int milliseconds) {
    const long enough = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);
    while (clock() < enough) {
        for (volatile int step = 0; step < 200000; step = step + 1) {
        }
    }
}

void work() {
    std::thread others[3];
    for (std::thread& thread : others) {
        thread = std::thread([] {
            cudaStream_t stream;
            CHECK(cudaStreamCreate(&stream));
            launch(100, 20000, stream);
            CHECK(cudaStreamSynchronize(stream));
            CHECK(cudaStreamDestroy(stream));
        });
    }
    for (std::thread& thread : others) thread.join();
    ncclDevKernel_AllReduce<<<dim3(2, 3, 4), dim3(5, 6, 7), 1024>>>();
    launch(1, 2 * millisecond);
    wait_for_gpu();
}

void poll() {
    cudaEvent_t done;
    CHECK(cudaEventCreate(&done));
    launch(1, 50 * millisecond);
    CHECK(cudaEventRecord(done, nullptr));
    long polls = 1;
    while (cudaEventQuery(done) != cudaSuccess) ++polls;
    std::printf("%ld\n", polls);
}

// Leaves the GPU idle for four reasons.
void stall() {
    int ends[2];
    char byte = 0;
    launch(1);
    prepare_input(60);
    launch(1);
    if (pipe(ends) != 0) std::abort();
    std::thread writer([&] {
        await_blocked_main_thread();
        usleep(60000);
        if (write(ends[1], &byte, 1) != 1) std::abort();
    });
    if (read(ends[0], &byte, 1) != 1) std::abort();
    launch(1);
    usleep(60000);  // the sleep
    launch(1);
    CHECK(cudaSetDevice(1));
    launch(1, 60 * millisecond);
    wait_for_gpu();
    CHECK(cudaSetDevice(0));
    launch(1);
    wait_for_gpu();
    writer.join();
}

// One kernel every 10 ms, within a range that began long before. Prints when each was.
void tick(int count) {
    nvtxRangePushA("all");
    for (int index = 0; index < count; ++index) {
        const long long begin = run_age_ns();
        nvtxRangePushA("tick");
        launch(1, 10 * millisecond);
        wait_for_gpu();
        nvtxRangePop();
        std::printf("%lld %lld\n", begin, run_age_ns());
    }
    nvtxRangePop();
}

// The GPU is still at work on earlier launches when each of the two switches comes.
void profile_a_part() {
    launch(2, 10 * millisecond);
    CHECK(cudaProfilerStart());
    launch(3, 10 * millisecond);
    CHECK(cudaProfilerStop());
    launch(4);
    wait_for_gpu();
}

void many_streams(int count) {
    for (int index = 0; index < count; ++index) {
        cudaStream_t stream;
        CHECK(cudaStreamCreate(&stream));
        launch(1, 1000, stream);
    }
    wait_for_gpu();
}

void end(const char* how) {
    launch(10);
    wait_for_gpu();
    const auto is = [how](const char* name) { return std::strcmp(how, name) == 0; };
    if (is("abort")) std::abort();
    if (is("terminate")) raise(SIGTERM);
    if (is("_exit")) _exit(0);
    if (is("exec")) execl("/bin/true", "true", nullptr);
    if (is("reset")) CHECK(cudaDeviceReset());
    if (is("unfinished")) launch(2, 60000 * millisecond);
    if (is("fork") && fork() == 0) std::exit(0);
    if (is("fork")) wait(nullptr);
    if (is("kill")) {
        usleep(900000);
        raise(SIGKILL);
    }
}

int main(int argc, char** argv) {
    const auto is = [&](const char* name) { return argc > 1 && std::strcmp(argv[1], name) == 0; };
    CHECK(cudaSetDevice(0));
    if (is("work")) work();
    if (is("poll")) poll();
    if (is("stall")) stall();
    if (is("tick")) tick(std::atoi(argv[2]));
    if (is("part")) profile_a_part();
    if (is("streams")) many_streams(std::atoi(argv[2]));
    if (is("end")) end(argv[2]);
}
