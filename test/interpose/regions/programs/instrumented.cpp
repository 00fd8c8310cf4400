// Built with -finstrument-functions.
#include <unistd.h>

#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <ctime>

std::jmp_buf landing;

[[gnu::noinline, gnu::no_instrument_function]] void uninstrumented() {
    for (const clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;) {
        for (volatile int turn = 0; turn < 100'000;) turn = turn + 1;
    }
}

inline int tiny(int value) { return value + 1; }

namespace solver {
int fibonacci(int n) { return n < 2 ? tiny(n) : fibonacci(n - 1) + fibonacci(n - 2); }
}  // namespace solver

[[gnu::noinline]] void works() {
    uninstrumented();
    usleep(1000);
}

[[gnu::noinline]] void throws() { throw 1; }
[[gnu::noinline]] void jumps() { std::longjmp(landing, 1); }

[[gnu::noinline]] void survives() {
    try {
        throws();
    } catch (int) {
    }
    for (volatile int turn = 0; turn < 3; turn = turn + 1) {
        if (setjmp(landing) == 0) jumps();
    }
}

[[gnu::noinline]] void exits() { std::exit(0); }

int main() {
    std::printf("%d\n", solver::fibonacci(10));
    survives();
    works();
    exits();
}
