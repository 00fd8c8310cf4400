/* With PLUGIN, a library that uses OpenMP. Without, a program that has none, looks for it, and
 * opens each library that it is given: globally if its name follows a plus sign. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#ifdef PLUGIN
#include <omp.h>

/* Wrong if the region goes to one runtime and the question to another. */
int sum_of_numbers(void) {
    int sum = 0;
#pragma omp parallel num_threads(3)
    {
#pragma omp critical
        sum += omp_get_thread_num();
#pragma omp barrier
    }
    return sum;
}
#else
__attribute__((weak)) void GOMP_barrier(void);
__attribute__((weak)) void omp_set_lock(void*);

int main(int argc, char** argv) {
    printf("%d %d %d\n", GOMP_barrier != NULL, omp_set_lock != NULL,
           dlsym(RTLD_DEFAULT, "GOMP_parallel") != NULL);
    for (int i = 1; i < argc; i++) {
        const int is_global = argv[i][0] == '+';
        void* library = dlopen(argv[i] + is_global, RTLD_LAZY | (is_global ? RTLD_GLOBAL : 0));
        if (library == NULL) return puts(dlerror()), 1;
        printf("%d\n", ((int (*)(void))dlsym(library, "sum_of_numbers"))());
    }
    return 0;
}
#endif
