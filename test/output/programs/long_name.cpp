// Its symbol takes a few hundred bytes, and demangled a megabyte.
#include <unistd.h>

template <class First, class Second>
struct Both {};

template <int Depth>
struct Nest {
    using Type = Both<typename Nest<Depth - 1>::Type, typename Nest<Depth - 1>::Type>;
};
template <>
struct Nest<0> {
    using Type = int;
};

[[gnu::noinline]] int evaluate(Nest<16>::Type /*expression*/) { return usleep(2000) + 1; }

int main() { return evaluate({}) - 1; }
