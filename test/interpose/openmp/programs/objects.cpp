// Tasks whose data is more than bytes: constructors, alignment, events and reductions. LLVM's
// runtime does not run all of these as GCC compiles them.
#include <omp.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <string>

namespace {

struct alignas(128) Aligned {
    long value = 4;
};

long fibonacci(int n) {
    if (n < 2) return n;
    long one = 0;
    long other = 0;
#pragma omp task shared(one)
    one = fibonacci(n - 1);
#pragma omp task shared(other)
    other = fibonacci(n - 2);
#pragma omp taskwait
    return one + other;
}

}  // namespace

int main() {
    std::string text(100, 'x');
    std::array<long, 500> large;
    std::iota(large.begin(), large.end(), 0);
    Aligned aligned;
    std::array<long, 6> results{};
    long sum = 0;
#pragma omp parallel num_threads(2)
    {
#pragma omp single nowait
        {
#pragma omp task firstprivate(text)
            results[0] = static_cast<long>(text.size());
#pragma omp task firstprivate(large)
    results[1] = std::accumulate(large.begin(), large.end(), 0L);
#pragma omp task firstprivate(aligned)
    results[2] = aligned.value + reinterpret_cast<std::uintptr_t>(&aligned) % 16;
#ifdef FOR_LIBGOMP
#pragma omp task if (0) firstprivate(text)
    results[3] = text.front();
    omp_event_handle_t event;
    (void)event;
#pragma omp task detach(event)
    omp_fulfill_event(event);
#pragma omp taskloop num_tasks(5) reduction(+ : sum) firstprivate(text)
    for (int i = 0; i < 50; i++) sum += i + static_cast<long>(text.size());
#endif
    results[4] = fibonacci(10);
}
}
#ifdef FOR_LIBGOMP
#pragma omp parallel num_threads(2) reduction(task, + : sum)
{
#pragma omp task in_reduction(+ : sum)
    sum += 1000;
}
#endif
results[5] = sum;
for (const long result : results) std::printf("%ld\n", result);
}
