// Opening, copying and closing descriptors.
#include <dirent.h>
#include <fcntl.h>

#include <cstdarg>

#include "interpose/io/file_call.hpp"
#include "preload/process.hpp"

namespace trace_run::interpose {
namespace {

constexpr Kind metadata{Api::io, Role::file_metadata, Inside::program};
using Path = const char*;

// The flags are argument `FlagsAt`, or `Implied` if there is no such argument.
template <std::size_t PathAt, std::size_t FlagsAt, int Implied = 0>
struct Opens {
    static constexpr Kind kind = metadata;

    static int run(Origin origin, auto real, auto... arguments) {
        FileCall call(origin);
        const int opened = real(arguments...);
        int flags = Implied;
        if constexpr (FlagsAt < sizeof...(arguments)) {
            flags |= static_cast<int>(argument<FlagsAt>(arguments...));
        }
        call.end_open(opened, flags, argument<PathAt>(arguments...));
        return opened;
    }
};
constexpr std::size_t no_flags = 9;
using Open = Opens<0, 1>;
using OpenAt = Opens<1, 2>;
using Create = Opens<0, no_flags, O_WRONLY | O_CREAT | O_TRUNC>;
using OpenInMemory = Opens<0, no_flags, O_RDWR | O_CREAT>;
template <std::size_t FlagsAt>
using Temporary = Opens<0, FlagsAt, O_RDWR | O_CREAT | O_EXCL>;

mode_t mode_in(int flags, va_list rest) {
    const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
    return has_mode ? va_arg(rest, mode_t) : 0;
}

struct Close {
    static constexpr Kind kind = metadata;

    static int run(Origin origin, auto real, int number) {
        FileCall call(origin, number);
        const FileCall::Remains released = call.release();
        const int result = real(number);
        call.end_close(released);
        return result;
    }
};

struct Duplicate {
    static constexpr Kind kind = metadata;

    static int run(Origin origin, auto real, int number, auto... rest) {
        FileCall call(origin, number);
        const int copy = real(number, rest...);
        call.end_duplicate(copy);
        return copy;
    }
};

int control(Origin origin, int (*real)(int, int, ...), int number, int command, void* value) {
    FileCall call(origin, number);
    const int result = real(number, command, value);
    const bool duplicates = command == F_DUPFD || command == F_DUPFD_CLOEXEC;
    duplicates ? call.end_duplicate(result) : call.end_plainly();
    return result;
}

int descriptor_of(DIR* folder) { return folder != nullptr ? dirfd(folder) : -1; }

struct OpenFolder {
    static constexpr Kind kind = metadata;

    static DIR* run(Origin origin, auto real, Path path) {
        FileCall call(origin);
        DIR* folder = real(path);
        call.end_open(descriptor_of(folder), O_RDONLY | O_DIRECTORY | O_CLOEXEC, path);
        return folder;
    }
};

struct ReadFolder {
    static constexpr Kind kind = metadata;

    static void* run(Origin origin, auto real, DIR* folder) {
        FileCall call(origin, descriptor_of(folder));
        void* entry = real(folder);
        call.end_plainly();
        return entry;
    }
};

struct CloseFolder {
    static constexpr Kind kind = metadata;

    static int run(Origin origin, auto real, DIR* folder) {
        return Close::run(
            origin, [&](int /*number*/) { return real(folder); }, descriptor_of(folder));
    }
};

// These are not recorded. Their result may have the number of a descriptor that was closed out of
// our sight, as libuv does it.
struct Makes {
    static constexpr Kind kind = metadata;

    static int run(Origin /*origin*/, auto real, auto... arguments) {
        const int made = real(arguments...);
        forget_descriptor(made);
        return made;
    }
};

template <std::size_t PairAt>
struct MakesPair : Makes {
    static int run(Origin /*origin*/, auto real, auto... arguments) {
        const int result = real(arguments...);
        if (result != 0) return result;
        const int* pair = argument<PairAt>(arguments...);
        forget_descriptor(pair[0]);
        forget_descriptor(pair[1]);
        return result;
    }
};

}  // namespace

#define TRACE_RUN_OPEN(symbol)                                                                  \
    TRACE_RUN_EXPORT(int, symbol, Path path, int flags, ...) {                                  \
        va_list rest;                                                                           \
        va_start(rest, flags);                                                                  \
        const mode_t mode = mode_in(flags, rest);                                               \
        va_end(rest);                                                                           \
        return Open::run(TRACE_RUN_ORIGIN(open, metadata), TRACE_RUN_REAL(symbol), path, flags, \
                         mode);                                                                 \
    }
TRACE_RUN_OPEN(open)
TRACE_RUN_OPEN(open64)

#define TRACE_RUN_OPEN_AT(symbol)                                                              \
    TRACE_RUN_EXPORT(int, symbol, int folder, Path path, int flags, ...) {                     \
        va_list rest;                                                                          \
        va_start(rest, flags);                                                                 \
        const mode_t mode = mode_in(flags, rest);                                              \
        va_end(rest);                                                                          \
        return OpenAt::run(TRACE_RUN_ORIGIN(openat, metadata), TRACE_RUN_REAL(symbol), folder, \
                           path, flags, mode);                                                 \
    }
TRACE_RUN_OPEN_AT(openat)
TRACE_RUN_OPEN_AT(openat64)

// The third argument is a number, a pointer or missing. libc too reads it as a pointer.
#define TRACE_RUN_FCNTL(symbol)                                                                    \
    TRACE_RUN_EXPORT(int, symbol, int number, int command, ...) {                                  \
        va_list rest;                                                                              \
        va_start(rest, command);                                                                   \
        void* value = va_arg(rest, void*);                                                         \
        va_end(rest);                                                                              \
        return control(TRACE_RUN_ORIGIN(fcntl, metadata), TRACE_RUN_REAL(symbol), number, command, \
                       value);                                                                     \
    }
TRACE_RUN_FCNTL(fcntl)
TRACE_RUN_FCNTL(fcntl64)

TRACE_RUN_WRAP(__open_2, open, Open, int, Path, int)
TRACE_RUN_WRAP(__open64_2, open, Open, int, Path, int)
TRACE_RUN_WRAP(__openat_2, openat, OpenAt, int, int, Path, int)
TRACE_RUN_WRAP(__openat64_2, openat, OpenAt, int, int, Path, int)
TRACE_RUN_WRAP_64(creat, Create, int, Path, mode_t)
TRACE_RUN_WRAP_64(mkstemp, Temporary<no_flags>, int, char*)
TRACE_RUN_WRAP_64(mkstemps, Temporary<no_flags>, int, char*, int)
TRACE_RUN_WRAP_64(mkostemp, Temporary<1>, int, char*, int)
TRACE_RUN_WRAP_64(mkostemps, Temporary<2>, int, char*, int, int)
TRACE_RUN_WRAP(shm_open, shm_open, Open, int, Path, int, mode_t)
TRACE_RUN_WRAP(memfd_create, memfd_create, OpenInMemory, int, Path, unsigned)

TRACE_RUN_WRAP(dup, dup, Duplicate, int, int)
TRACE_RUN_WRAP(dup2, dup2, Duplicate, int, int, int)
TRACE_RUN_WRAP(dup3, dup3, Duplicate, int, int, int, int)
TRACE_RUN_WRAP(close, close, Close, int, int)

TRACE_RUN_WRAP(opendir, opendir, OpenFolder, DIR*, Path)
TRACE_RUN_WRAP_64(readdir, ReadFolder, void*, DIR*)
TRACE_RUN_WRAP(closedir, closedir, CloseFolder, int, DIR*)

TRACE_RUN_WRAP(pipe, pipe, MakesPair<0>, int, int*)
TRACE_RUN_WRAP(pipe2, pipe2, MakesPair<0>, int, int*, int)
TRACE_RUN_WRAP(socketpair, socketpair, MakesPair<3>, int, int, int, int, int*)
TRACE_RUN_WRAP(socket, socket, Makes, int, int, int, int)
TRACE_RUN_WRAP(eventfd, eventfd, Makes, int, unsigned, int)
TRACE_RUN_WRAP(timerfd_create, timerfd_create, Makes, int, int, int)
TRACE_RUN_WRAP(inotify_init, inotify_init, Makes, int)
TRACE_RUN_WRAP(inotify_init1, inotify_init1, Makes, int, int)
TRACE_RUN_WRAP(posix_openpt, posix_openpt, Makes, int, int)

// Forgetting a descriptor that stays open does no harm: its next use finds it again.
static void let_go(unsigned first, unsigned last) {
    if (preload::is_tracing()) settle_descriptors(first, last);
    forget_descriptors(first, last);
}

TRACE_RUN_EXPORT(int, close_range, unsigned first, unsigned last, int flags) {
    constexpr int only_marks_close_on_exec = 4;
    if ((flags & only_marks_close_on_exec) == 0) let_go(first, last);
    return TRACE_RUN_REAL(close_range)(first, last, flags);
}

TRACE_RUN_EXPORT(void, closefrom, int first) {
    let_go(static_cast<unsigned>(std::max(first, 0)), ~0U);
    TRACE_RUN_REAL(closefrom)(first);
}

}  // namespace trace_run::interpose
