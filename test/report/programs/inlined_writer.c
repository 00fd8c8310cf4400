// Writes a file through MPI-IO, from a function that is inlined.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((always_inline)) static inline void save(MPI_File file) {
    static char block[1 << 16];
    MPI_Status status;
    MPI_File_write(file, block, sizeof block, MPI_BYTE, &status);
}

int main(int argc, char** argv) {
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    save(file);
    MPI_File_close(&file);
    puts("saved");
    // Only counted, however slow the machine.
    void* volatile block = malloc(1);
    free(block);
    MPI_Finalize();
    return 0;
}
