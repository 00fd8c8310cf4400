// Waiting for descriptors, for a device, or for time to pass.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include <csignal>
#include <cstdarg>
#include <ctime>

#include "interpose/libc_wrapper.hpp"

namespace trace_run::interpose {
namespace {

using As = SharedCall::As;
using Time = const timespec*;
using Mask = const sigset_t*;

bool is_zero(int milliseconds) { return milliseconds == 0; }
bool is_zero(Time time) { return time != nullptr && time->tv_sec == 0 && time->tv_nsec == 0; }
bool is_zero(const timeval* time) {
    return time != nullptr && time->tv_sec == 0 && time->tv_usec == 0;
}

template <std::size_t TimeoutAt>
struct Polls {
    static constexpr Kind kind{Api::osrt, Role::wait, Inside::all};

    static int run(Origin origin, auto real, auto... arguments) {
        SharedCall call(origin);
        // select overwrites it. The others may refuse one that cannot be read.
        const auto timeout = argument<TimeoutAt>(arguments...);
        constexpr bool is_overwritten = std::is_same_v<decltype(timeout), timeval* const>;
        const bool was_zero = is_overwritten && call && is_zero(timeout);
        const int ready = real(arguments...);
        const bool is_empty = ready == 0 && (is_overwritten ? was_zero : is_zero(timeout));
        call.end(is_empty ? As::empty_poll : As::foldable);
        return ready;
    }
};

using Blocks = Timed<Role::wait, As::foldable>;
using Yields = Timed<Role::wait, As::empty_poll>;
using Controls = Timed<Role::function, As::foldable>;

}  // namespace

TRACE_RUN_WRAP(poll, poll, Polls<2>, int, pollfd*, nfds_t, int)
TRACE_RUN_WRAP(__poll_chk, poll, Polls<2>, int, pollfd*, nfds_t, int, size_t)
TRACE_RUN_WRAP(ppoll, ppoll, Polls<2>, int, pollfd*, nfds_t, Time, Mask)
TRACE_RUN_WRAP(__ppoll_chk, ppoll, Polls<2>, int, pollfd*, nfds_t, Time, Mask, size_t)
TRACE_RUN_WRAP(select, select, Polls<4>, int, int, fd_set*, fd_set*, fd_set*, timeval*)
TRACE_RUN_WRAP(pselect, pselect, Polls<4>, int, int, fd_set*, fd_set*, fd_set*, Time, Mask)
TRACE_RUN_WRAP(epoll_wait, epoll_wait, Polls<3>, int, int, epoll_event*, int, int)
TRACE_RUN_WRAP(epoll_pwait, epoll_pwait, Polls<3>, int, int, epoll_event*, int, int, Mask)
TRACE_RUN_WRAP(epoll_pwait2, epoll_pwait2, Polls<3>, int, int, epoll_event*, int, Time, Mask)

TRACE_RUN_WRAP(sleep, sleep, Blocks, unsigned, unsigned)
TRACE_RUN_WRAP(usleep, usleep, Blocks, int, unsigned)
TRACE_RUN_WRAP(nanosleep, nanosleep, Blocks, int, Time, timespec*)
TRACE_RUN_WRAP(clock_nanosleep, clock_nanosleep, Blocks, int, clockid_t, int, Time, timespec*)
TRACE_RUN_WRAP(thrd_sleep, thrd_sleep, Blocks, int, Time, timespec*)
TRACE_RUN_WRAP(pause, pause, Blocks, int)
TRACE_RUN_WRAP(sigsuspend, sigsuspend, Blocks, int, Mask)
TRACE_RUN_WRAP(sched_yield, sched_yield, Yields, int)

TRACE_RUN_WRAP(msync, msync, Controls, int, void*, size_t, int)

// The third argument is a number, a pointer or missing. libc too reads it as a pointer.
TRACE_RUN_EXPORT(int, ioctl, int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void* value = va_arg(rest, void*);
    va_end(rest);
    return Controls::run(TRACE_RUN_ORIGIN(ioctl, Controls::kind), TRACE_RUN_REAL(ioctl), descriptor,
                         request, value);
}

}  // namespace trace_run::interpose
