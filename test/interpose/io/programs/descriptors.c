/* Changes what descriptors refer to. The size of each NAME.dat is what must count as written. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../../check.h"

static const char bytes[100];

static int create(const char* path) { return open(path, O_WRONLY | O_CREAT | O_APPEND, 0600); }
static void put(int fd, int size) { CHECK(write(fd, bytes, size) == size); }
static void reap(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void copies(void) {
    const int first = create("first.dat"), second = create("second.dat");
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    const int high = fcntl(first, F_DUPFD_CLOEXEC, limit.rlim_cur > 5000 ? 5000 : 500);
    put(second, 1);
    CHECK(dup2(first, second) == second && dup2(first, first) == first && close(first) == 0);
    put(second, 2);
    put(high, 4);
    CHECK(dup2(-1, second) == -1);
    put(second, 8);
    closefrom(first);
    CHECK(syscall(SYS_openat, AT_FDCWD, "raw.dat", O_WRONLY | O_CREAT, 0600) == first);
    put(first, 16);
    int ends[2];
    CHECK(syscall(SYS_close, first) == 0 && pipe(ends) == 0 && ends[0] == first);
    put(ends[1], 32);
    char got[32];
    CHECK(read(ends[0], got, 32) == 32);
}

static void children(char* self) {
    const int kept = create("kept.dat"), other = create("other.dat");
    put(kept, 1);
    pid_t child = vfork();
    if (child == 0) {
        dup2(other, 77);
        dup2(other, kept);
        close(other);
        execl(self, self, "child", NULL);
        _exit(1);
    }
    reap(child);
    put(kept, 2);
    if ((child = fork()) == 0) {
        put(other, 4);
        put(kept, 8);
        _exit(0);
    }
    reap(child);
}

static void names(void) {
    struct stat status;
    CHECK(mkdir("folder", 0700) == 0 && symlink("folder", "link") == 0);
    const int folder = open("link", O_RDONLY | O_DIRECTORY);
    put(create("link/inner.dat"), 1);
    put(openat(folder, "../folder//inner.dat", O_WRONLY | O_APPEND), 2);
    CHECK(fstatat(folder, "./inner.dat", &status, 0) == 0 &&
          stat("folder/../folder", &status) == 0);
    CHECK(stat("missing", &status) == -1 && open("missing", O_RDONLY) == -1);
    CHECK(close(create("folder/gone")) == 0 && unlinkat(folder, "gone", 0) == 0);
    put(create("odd \xff\n\"name\".dat"), 4);
}

static atomic_int is_over;

static void* write_on(void* fd) {
    while (!is_over) put(*(int*)fd, 0);
    return NULL;
}

/* As when a log is rotated. */
static void replaced_while_in_use(void) {
    int fd = open("/dev/null", O_WRONLY);
    const int spare = dup(fd);
    pthread_t writer;
    CHECK(pthread_create(&writer, NULL, write_on, &fd) == 0);
    for (int i = 0; i < 4000; i++) CHECK(dup2(spare, fd) == fd);
    is_over = 1;
    CHECK(pthread_join(writer, NULL) == 0);
}

int main(int argc, char** argv) {
    if (argc > 1) {
        put(77, 16);
        return 0;
    }
    copies();
    children(argv[0]);
    names();
    replaced_while_in_use();
    return 0;
}
