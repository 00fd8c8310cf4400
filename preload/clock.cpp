#include "preload/clock.hpp"

#include <ctime>

#include "journal/system.hpp"
#include "journal/text.hpp"
#include "preload/gate.hpp"
#include "preload/surroundings.hpp"
#include "preload/symbols.hpp"

namespace trace_run::preload {
namespace {

constexpr std::uint64_t short_call_ns = 1000;
constexpr std::uint64_t poll_gap_ns = 100'000;

double ticks_per_ns = 1;

std::uint64_t nanoseconds(const timespec& time) {
    return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 +
           static_cast<std::uint64_t>(time.tv_nsec);
}

}  // namespace

// libc's own function: one that is interposed might call our wrappers, which read the clock.
std::uint64_t monotonic_ns() {
    using Read = int(clockid_t, timespec*);
    static constinit Relaxed<Read*> read;
    if (read == nullptr) {
        read = reinterpret_cast<Read*>(find_symbol_in(libc_module(), "clock_gettime").address);
    }
    timespec time{};
    (*read)(CLOCK_MONOTONIC, &time);
    return nanoseconds(time);
}

bool counter_is_trustworthy(const Exclusive& section) {
    bool trusted = false;
    aside(section, [&] {
        std::array<char, 64> buffer{};
        const char* path = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
        trusted = journal::trimmed(sys::read_file(path, buffer)) == arch::counter_clock_source;
    });
    return trusted;
}

journal::ClockPoint read_clocks() {
    if (!gate.use_counter) {
        const std::uint64_t time = monotonic_ns();
        return {time, time};
    }
    // The narrowest of a few tries, since the thread may be interrupted between the readings.
    journal::ClockPoint best{};
    Ticks narrowest = ~Ticks{0};
    for (int attempt = 0; attempt < 4; ++attempt) {
        const Ticks before = arch::read_counter();
        const std::uint64_t time = monotonic_ns();
        const Ticks width = arch::read_counter() - before;
        if (width < narrowest) {
            narrowest = width;
            best = {before + width / 2, time};
        }
    }
    return best;
}

std::uint64_t wall_minus_monotonic_ns() {
    timespec wall{};
    clock_gettime(CLOCK_REALTIME, &wall);  // the first call may have to be bound
    clock_gettime(CLOCK_REALTIME, &wall);
    return nanoseconds(wall) - monotonic_ns();
}

void calibrate(const journal::ClockPoint& first, const journal::ClockPoint& last) {
    if (last.monotonic_ns > first.monotonic_ns) {
        ticks_per_ns = static_cast<double>(last.ticks - first.ticks) /
                       static_cast<double>(last.monotonic_ns - first.monotonic_ns);
    }
    gate.short_call = gate.every_call ? 0 : ticks_in(short_call_ns);
    const bool has_paths = (settings().apis & journal::bit(journal::Api::sample)) != 0;
    // A call that seems to end before it began is always beyond this.
    gate.long_call = has_paths ? ticks_in(settings().long_call_ns) : ~Ticks{0} / 2;
    gate.poll_gap = ticks_in(poll_gap_ns);
    // Only a sample notices that a thread has stopped polling, and makes it time the next one.
    gate.dense_poll_period = has_paths ? gate.short_call : 0;
}

Ticks ticks_in(std::uint64_t nanoseconds) {
    return static_cast<Ticks>(static_cast<double>(nanoseconds) * ticks_per_ns);
}

}  // namespace trace_run::preload
