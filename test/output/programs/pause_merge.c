// Preloaded into trace-merge, it stops the process just before that puts its profile in place.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

int rename(const char* from, const char* to) {
    if (strstr(to, "profile.sqlite") != NULL) raise(SIGSTOP);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
