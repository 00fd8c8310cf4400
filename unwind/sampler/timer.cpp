#include "unwind/sampler/timer.hpp"

#include <linux/perf_event.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include <cerrno>
#include <ctime>

#include "journal/text.hpp"
#include "preload/clock.hpp"
#include "preload/gate.hpp"
#include "preload/pages.hpp"
#include "preload/surroundings.hpp"

namespace trace_run::unwind {
namespace {

using journal::SamplerKind;
using journal::TimerChoice;

constexpr std::uint64_t second = 1'000'000'000;

// Its address marks the signals of our POSIX timers.
constinit char posix_mark = 0;

std::uint64_t ask_clock(long call, clockid_t clock) {
    timespec time{};
    sys::call(call, clock, &time);
    return static_cast<std::uint64_t>(time.tv_sec) * second + time.tv_nsec;
}

std::uint64_t thread_cpu_ns() { return ask_clock(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID); }
std::uint64_t kernel_tick_ns() { return ask_clock(SYS_clock_getres, CLOCK_MONOTONIC_COARSE); }

timespec as_timespec(std::uint64_t ns) {
    return {static_cast<time_t>(ns / second), static_cast<long>(ns % second)};
}

// Above its limit the kernel silences an event for the rest of each tick, which would bias samples.
std::uint64_t shortest_perf_period_ns() {
    std::array<char, 32> buffer{};
    std::uint64_t most_hz = 0;
    const std::string_view text =
        sys::read_file("/proc/sys/kernel/perf_event_max_sample_rate", buffer);
    return journal::parse_number(journal::trimmed(text), most_hz) && most_hz != 0
               ? second / most_hz * 5 / 4
               : 0;
}

// Older kernels raise a CPU-time timer's signal from their tick, even within a system call, which
// may then fail with EINTR. Later ones wait until the call returns.
bool posix_timers_interrupt_calls() {
#if defined(__x86_64__)
    constexpr std::pair first_without{5U, 10U};
#else
    constexpr std::pair first_without{5U, 16U};
#endif
    utsname system{};
    sys::call(SYS_uname, &system);
    const char* next = system.release;
    const auto number = [&] {
        unsigned value = 0;
        for (; *next >= '0' && *next <= '9'; ++next)
            value = 10 * value + static_cast<unsigned>(*next - '0');
        next += *next == '.' ? 1 : 0;
        return value;
    };
    return std::pair{number(), number()} < first_without;
}

bool prefers_perf(std::uint64_t period_ns) {
    const TimerChoice choice = preload::settings().sample_timer;
    if (choice != TimerChoice::automatic) return choice == TimerChoice::perf;
    // The tick's length is rounded: 300 Hz has 3,333,333 ns or one more.
    return period_ns + 1 < kernel_tick_ns() || posix_timers_interrupt_calls();
}

}  // namespace

long Timer::start(const preload::Exclusive& section, std::uint32_t tid, int signal) {
    *this = {};
    const std::uint64_t period_ns = second / preload::settings().sample_rate_hz;
    if (prefers_perf(period_ns)) {
        preload::aside(section, [&] { perf_error_ = start_perf(tid, signal, period_ns); });
        if (perf_error_ == 0) {
            period_ticks_ = preload::ticks_in(period_ns_);
            accounted_ns_ = thread_cpu_ns();
            return 0;
        }
    }
    return start_posix(tid, signal, period_ns);
}

long Timer::start_posix(std::uint32_t tid, int signal, std::uint64_t period_ns) {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = signal;
    event.sigev_value.sival_ptr = &posix_mark;
    event._sigev_un._tid = static_cast<pid_t>(tid);
    if (const long error = sys::call(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &posix_id_))
        return error;
    // The kernel looks at these timers only when it ticks. A first expiry at random gives a thread
    // that lives for less than a period its fair chance of a sample.
    const std::uint64_t tick_ns = kernel_tick_ns();
    period_ns_ = std::max(period_ns, tick_ns);
    const std::uint64_t first_ns =
        1 + preload::spread(preload::now(), 32) % (period_ns_ - tick_ns + 1);
    const itimerspec times{as_timespec(period_ns_), as_timespec(first_ns)};
    kind_ = SamplerKind::posix_timer;
    const long error = sys::call(SYS_timer_settime, posix_id_, 0, &times, nullptr);
    if (error != 0) stop();
    return error;
}

long Timer::start_perf(std::uint32_t tid, int signal, std::uint64_t period_ns) {
    period_ns_ = std::max(period_ns, shortest_perf_period_ns());
    perf_event_attr event{};
    event.size = PERF_ATTR_SIZE_VER0;
    event.type = PERF_TYPE_SOFTWARE;
    event.config = PERF_COUNT_SW_TASK_CLOCK;
    event.sample_period = period_ns_;
    // This needs no privilege, and a signal raised within a system call would interrupt it.
    event.exclude_kernel = 1;
    const long descriptor =
        sys::call(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0) return descriptor;
    const f_owner_ex owner{F_OWNER_TID, static_cast<pid_t>(tid)};
    long result = sys::call(SYS_fcntl, descriptor, F_SETOWN_EX, &owner);
    if (result == 0) result = sys::call(SYS_fcntl, descriptor, F_SETSIG, signal);
    if (result == 0) result = sys::call(SYS_fcntl, descriptor, F_SETFL, O_ASYNC);
    // The mapping keeps the event alive. A child does not inherit it.
    if (result == 0) {
        result = sys::call(SYS_mmap, nullptr, getauxval(AT_PAGESZ), PROT_READ, MAP_SHARED,
                           descriptor, 0);
    }
    sys::call(SYS_close, descriptor);
    if (result < 0) return result;
    perf_page_ = reinterpret_cast<void*>(result);
    perf_descriptor_ = static_cast<int>(descriptor) + 1;
    kind_ = SamplerKind::perf_event;
    return 0;
}

void Timer::stop() {
    if (kind_ == SamplerKind::posix_timer) sys::call(SYS_timer_delete, posix_id_);
    if (kind_ == SamplerKind::perf_event) preload::unmap_pages(perf_page_, getauxval(AT_PAGESZ));
    kind_ = SamplerKind::none;
}

[[gnu::hot]] bool Timer::has_raised(const siginfo_t& signal) const {
    if (signal.si_code == SI_TIMER) return signal.si_value.sival_ptr == &posix_mark;
    return signal.si_code == POLL_IN && signal.si_fd + 1 == perf_descriptor_;
}

[[gnu::hot]] std::uint64_t Timer::take_weight(const siginfo_t& signal, journal::Ticks time) {
    if (signal.si_code == SI_TIMER) return period_ns_ * (1 + std::max(signal.si_overrun, 0));
    // A signal that comes on time stands for one period. Only a late one needs the system call:
    // the thread has slept, or been in the kernel, or the kernel could not keep up.
    const bool is_on_time = time - std::exchange(last_time_, time) < period_ticks_ * 3 / 2;
    const std::uint64_t reached_ns =
        is_on_time ? accounted_ns_ + period_ns_ : std::max(thread_cpu_ns(), accounted_ns_);
    return reached_ns - std::exchange(accounted_ns_, reached_ns);
}

std::uint64_t Timer::take_missed(std::uint64_t most_ns) {
    if (kind_ != SamplerKind::perf_event) return 0;
    const std::uint64_t due_ns = accounted_ns_ + period_ns_;
    const std::uint64_t missed_ns = std::min(std::max(thread_cpu_ns(), due_ns) - due_ns, most_ns);
    accounted_ns_ += missed_ns;
    return missed_ns;
}

}  // namespace trace_run::unwind
