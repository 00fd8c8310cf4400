// Runs a script in a libpython that it loads, twice, and goes on after unloading it.
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((noinline)) static int run_script(void* library, const char* script) {
    ((void (*)(void))dlsym(library, "Py_Initialize"))();
    const int failed = ((int (*)(const char*))dlsym(library, "PyRun_SimpleString"))(script);
    return failed | ((int (*)(void))dlsym(library, "Py_FinalizeEx"))();
}

int main(int count, char** words) {
    void* library = count == 3 ? dlopen(words[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (library == NULL) return 2;
    int failed = 0;
    for (int round = 0; round < 2; ++round) failed |= run_script(library, words[2]);
    dlclose(library);
    return failed || write(1, "end\n", 4) != 4;
}
