// Leaves a line in the buffer and a thread at work when it exits, which is once the file "go"
// exists.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void* tick(void* unused) {
    for (const int ticks = open("ticks", O_WRONLY | O_CREAT, 0600); write(ticks, ".", 1) == 1;)
        usleep(1000);
    return unused;
}

int main(void) {
    fprintf(stderr, "%d\n", getpid());
    // Enough to fill a chunk, which starts the writer.
    for (int call = 0; call < 100000; call++) lseek(0, 0, SEEK_CUR);
    pthread_t thread;
    pthread_create(&thread, NULL, tick, NULL);
    while (access("go", F_OK) != 0) usleep(1000);
    printf("last words\n");
}
