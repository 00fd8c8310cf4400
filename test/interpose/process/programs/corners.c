// Corners of signals and namespaces. The argument names a scene, which fails if it is not as libc
// and the kernel have it. The status is 77 where this system does not allow the scene.
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

#include "../../check.h"

enum { NOT_ALLOWED = 77 };

static void do_nothing(int signal) { (void)signal; }

static void compute(void) {
    for (const clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
        for (volatile int step = 0; step < 20000; step++) continue;
}

static int status_of(pid_t child) {
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

static int in_child(int (*work)(void)) {
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) _exit(work());
    return status_of(child);
}

static int interrupts_after_failed_exec(void) {
    CHECK(sigaction(SIGURG, &(struct sigaction){.sa_handler = do_nothing}, NULL) == 0);
    CHECK(execl("/no/such/program", "program", NULL) == -1 && errno == ENOENT);
    int ends[2];
    timer_t timer;
    CHECK(pipe(ends) == 0);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL) == 0);
    alarm(20);
    char byte;
    CHECK(read(ends[0], &byte, 1) == -1 && errno == EINTR);
    return 0;
}

static int finds_nothing_pending(void) {
    sigset_t none;
    sigemptyset(&none);
    compute();
    CHECK(ppoll(NULL, 0, &(struct timespec){0, 1000}, &none) == 0);
    CHECK(pthread_sigmask(SIG_SETMASK, &none, NULL) == 0);
    compute();
    return 0;
}

static void* on_thread(void* unused) {
    finds_nothing_pending();
    return unused;
}

static int inherits_blocked_signal(void) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGURG);
    CHECK(sigprocmask(SIG_BLOCK, &only, NULL) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, on_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(in_child(finds_nothing_pending) == 0);
    return execl("/proc/self/exe", "corners", "finds_nothing_pending", NULL);
}

static int outlives_default_actions(void) {
    CHECK(getpid() == 1 && raise(SIGTERM) == 0);
    sigset_t blocked;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGUSR1));
    return 0;
}

static int first_of_namespace(void) {
    if (unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0) return NOT_ALLOWED;
    // With --every-call this fills a chunk, for which a writer would be started.
    for (int call = 0; call < 100000; call++) lseek(0, 0, SEEK_CUR);
    return in_child(outlives_default_actions);
}

static int refuses_unreadable_timeout(void) {
#if __GLIBC_PREREQ(2, 35)
    struct epoll_event event;
    const struct timespec* nowhere = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(epoll_pwait2(epoll_create(1), &event, 1, nowhere, NULL) == -1);
    return 0;
#else
    return NOT_ALLOWED;
#endif
}

int main(int count, char** words) {
    CHECK(count == 2);
#define SCENE(name) \
    if (strcmp(words[1], #name) == 0) return name()
    SCENE(interrupts_after_failed_exec);
    SCENE(inherits_blocked_signal);
    SCENE(finds_nothing_pending);
    SCENE(first_of_namespace);
    SCENE(refuses_unreadable_timeout);
    return 2;
}
