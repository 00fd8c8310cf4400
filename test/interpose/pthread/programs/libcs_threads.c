// Has libc start a thread for each of many reads, and prints by how many mappings the process grew.
// Such a thread first meets a wrapper when its destructors are over.
#define _GNU_SOURCE
#include <aio.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>

#include "../../check.h"

static int mappings(void) {
    FILE* file = fopen("/proc/self/maps", "r");
    int count = 0;
    for (int letter; (letter = getc(file)) != EOF;) count += letter == '\n';
    fclose(file);
    return count;
}

static void read_on_a_new_thread(int file) {
    char byte;
    struct aiocb request = {.aio_fildes = file, .aio_buf = &byte, .aio_nbytes = 1};
    const struct aiocb* list = &request;
    CHECK(aio_read(&request) == 0 && aio_suspend(&list, 1, NULL) == 0 && aio_return(&request) == 1);
    // The folder has a link for each thread, and two more.
    for (struct stat tasks; stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;)
        sched_yield();
}

int main(void) {
    aio_init(&(struct aioinit){.aio_threads = 1, .aio_num = 32, .aio_idle_time = -1});
    const int file = open("/dev/zero", O_RDONLY);
    read_on_a_new_thread(file);
    const int before = mappings();
    for (int read = 0; read < 100; read++) read_on_a_new_thread(file);
    printf("%d\n", mappings() - before);
    FILE* timers = fopen("/proc/self/timers", "r");
    int count = 0;
    for (char line[200]; timers && fgets(line, sizeof line, timers);) count += line[0] == 'I';
    CHECK(count <= 2);
}
