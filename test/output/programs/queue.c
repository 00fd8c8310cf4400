// Usage: queue COMMAND...
// Linked statically, it leaves no journal, like srun. It runs the command once the file `go`
// exists.
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
    puts("queued");
    fflush(stdout);
    while (access("go", F_OK) != 0) usleep(10000);
    return argc > 1 ? execvp(argv[1], argv + 1) : 0;
}
