/* Loads a plug-in that calls MPI, unloads it, and loads it again where MPI has another address. */
#ifdef PLUGIN
#include <mpi.h>

int ask(void) {
    int standard, revision;
    MPI_Get_version(&standard, &revision);
    return standard;
}
#else
#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>

int main(int argc, char** argv) {
    for (int round = 0; round < 2 && argc == 2; round++) {
        void* plugin = dlopen(argv[1], RTLD_NOW);
        printf("%d\n", ((int (*)(void))dlsym(plugin, "ask"))());
        dlclose(plugin);
        for (size_t size = 1 << 20; size <= 64 << 20; size *= 8)
            mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
}
#endif
