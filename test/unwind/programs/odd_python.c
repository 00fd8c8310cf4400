// Looks like a Python whose frames cannot be read. Asking it for a thread's state is fatal.
#include <stdlib.h>
#include <time.h>

#ifdef VERSION
const unsigned long Py_Version = VERSION;
#endif
#ifdef EXTRA
void EXTRA(void) {}
#endif
char _PyRuntime[8];

#ifndef PYPY
void* PyGILState_GetThisThreadState(void) { abort(); }
#endif

__attribute__((noinline)) void interpret(void) {
    while (clock() < CLOCKS_PER_SEC / 25) continue;
}

int main(void) {
    interpret();
    return 0;
}
