/* last_bytes exit|_exit|exec|closefrom: ends so, after I/O too short to be an event. */
#include <fcntl.h>
#include <string.h>

#include "../../check.h"

int main(int argc, char** argv) {
    if (argc == 1) return 0;
    const int null = open("/dev/null", O_WRONLY);
    FILE* stream = fopen("last.dat", "w");
    for (int i = 0; i < 300; i++) putc_unlocked('x', stream);
    for (int i = 0; i < 1000; i++) CHECK(write(null, "x", 1) == 1);
    if (strcmp(argv[1], "exit") == 0) return 0;
    fflush(NULL);
    if (strcmp(argv[1], "closefrom") == 0) closefrom(null);
    _exit(strcmp(argv[1], "exec") == 0 ? execl(argv[0], argv[0], NULL) : 0);
}
