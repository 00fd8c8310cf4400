/* Asks which functions its MPI has, as mpi4py does. With -DHOST, a program without MPI that loads
 * the rest as a plug-in. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#ifdef HOST
int main(int argc, char** argv) {
    void* plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    return plugin == NULL || ((int (*)(void))dlsym(plugin, "ask"))();
}
#else
int MPI_Get_version(int* standard, int* revision);
__attribute__((weak)) int MPI_Send(), MPI_Send_c(), PMPI_Send_c(), MPI_Comm_c2f();

#define TELL(name) printf(#name " %d %d\n", (name) != NULL, dlsym(RTLD_DEFAULT, #name) != NULL)

static void tell(void) {
    TELL(MPI_Send);
    TELL(MPI_Send_c);
    TELL(PMPI_Send_c);
    TELL(MPI_Comm_c2f);
}

int ask(void) {
    int standard, revision;
    MPI_Get_version(&standard, &revision);
    tell();
    return 0;
}

int main(void) {
    tell();
    return ask();
}
#endif
