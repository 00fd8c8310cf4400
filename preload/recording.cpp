#include "preload/recording.hpp"

#include <sys/statfs.h>

#include <cerrno>

#include "journal/job.hpp"
#include "journal/layout.hpp"
#include "preload/clock.hpp"
#include "preload/gate.hpp"
#include "preload/process.hpp"
#include "preload/store.hpp"

namespace trace_run::preload {
namespace {

using journal::Stop;

constexpr Ticks never = ~Ticks{0};
// The most OTF2 bytes that a byte of journal becomes.
constexpr std::uint64_t otf2_growth = 7;

enum class Window { ahead, open, over };

struct Recording {
    Relaxed<Window> window;
    Relaxed<Ticks> closed_at;  // 0 unless the window is over
    std::uint64_t opens_ns = 0;
    std::uint64_t closes_ns = 0;
    std::uint32_t ranks = 1;
    bool wanted = false;  // by the mode and by --ranks
};

constinit Recording recording;

void update_gate() {
    const bool possible = recording.wanted && store.header().process.stop == Stop::none;
    gate.events = possible && recording.window == Window::open;
    if (!possible) {
        gate.review_at = never;
        recording.closed_at = 0;
    }
    gate.events_until = gate.events ? Ticks{gate.review_at} : 0;
}

// The edges of the window are moments on the wall clock, so that all processes share them. Nothing
// happens at those moments: the next call to end finds out, and dates the change back.
void move_window() {
    const journal::ClockPoint clocks = read_clocks();
    const Ticks born = store.header().process.first_clock.ticks;
    calibrate(store.header().process.first_clock, clocks);
    const auto passed = [&](std::uint64_t edge_ns) {
        return clocks.ticks -
               std::min(ticks_in(clocks.monotonic_ns - edge_ns), clocks.ticks - born);
    };
    if (recording.window == Window::ahead && clocks.monotonic_ns >= recording.opens_ns) {
        recording.window = Window::open;
        if (settings().delay_ns != 0) {
            store.define(journal::definition::Recording{passed(recording.opens_ns), true});
        }
    }
    if (recording.window == Window::open && clocks.monotonic_ns >= recording.closes_ns) {
        recording.window = Window::over;
        recording.closed_at = passed(recording.closes_ns);
        store.define(journal::definition::Recording{recording.closed_at, false});
    }
    const std::uint64_t edge_ns = recording.window == Window::ahead  ? recording.opens_ns
                                  : recording.window == Window::open ? recording.closes_ns
                                                                     : never;
    // Halfway, because the length of a tick is not yet well known.
    gate.review_at =
        edge_ns == never ? never : clocks.ticks + ticks_in((edge_ns - clocks.monotonic_ns) / 2);
    update_gate();
}

// All processes of the run count their share of --max-size in one file.
bool within_max_size(std::uint64_t bytes) {
    static constinit journal::Path path;
    path.clear() << settings().output << "/" << journal::layout::journal << "/"
                 << journal::layout::budget;
    const sys::File file(path.c_str(), O_RDWR | O_CREAT, 0666);
    flock whole{};
    whole.l_type = F_WRLCK;
    sys::call(SYS_fcntl, file.descriptor(), F_OFD_SETLKW, &whole);
    std::uint64_t spent = 0;
    sys::call(SYS_pread64, file.descriptor(), &spent, sizeof spent, 0);
    spent += bytes;
    sys::call(SYS_pwrite64, file.descriptor(), &spent, sizeof spent, 0);
    return spent <= settings().max_bytes;
}

// Keeps room to convert all that the job has recorded, and a margin for the program's own files.
bool disk_has_room(std::uint64_t needed) {
    constexpr std::uint64_t usual_margin = 64 << 20;
    struct statfs disk {};
    if (sys::call(SYS_statfs, store.log_path(), &disk) != 0 || disk.f_blocks == 0) return true;
    const auto block = static_cast<std::uint64_t>(disk.f_bsize);
    return disk.f_bavail * block >
           needed * recording.ranks + std::min(usual_margin, disk.f_blocks * block / 8);
}

}  // namespace

void start_recording(const Exclusive& /*section*/) {
    const journal::Settings& chosen = settings();
    const std::uint64_t age_ns = run_age_ns();
    const std::uint64_t now_ns = monotonic_ns();
    const auto edge = [&](std::uint64_t after_ns) {
        return now_ns + after_ns - std::min(age_ns, now_ns + after_ns);
    };
    recording.window = chosen.delay_ns == 0 ? Window::open : Window::ahead;
    recording.closed_at = 0;
    recording.opens_ns = edge(chosen.delay_ns);
    recording.closes_ns =
        chosen.duration_ns == 0 ? never : edge(chosen.delay_ns + chosen.duration_ns);
    const std::optional<journal::Placement> placement = journal::placement(environment());
    recording.ranks = placement ? std::max(placement->size, 1U) : 1;
    recording.wanted = chosen.mode == journal::Mode::trace &&
                       (!placement || journal::rank_listed(chosen.ranks, placement->rank));
    if (!recording.wanted || chosen.delay_ns != 0) {
        store.define(journal::definition::Recording{0, false});
    }
    update_gate();
    if (recording.wanted) move_window();
}

void recording_as_rank(std::uint32_t rank, std::uint32_t size) {
    if (rank == 0) {
        std::uint32_t listed = 0;
        while (listed < size && !journal::rank_listed(settings().ranks, listed)) ++listed;
        if (listed == size) leave_note("--ranks names no rank of this job, so it has no events");
    }
    const Exclusive section;
    recording.ranks = std::max(size, 1U);
    if (recording.wanted && !journal::rank_listed(settings().ranks, rank)) {
        recording.wanted = false;
        store.define(journal::definition::Recording{now(), false});
        update_gate();
    }
}

bool review_recording(Ticks start, Ticks end) {
    if (end >= gate.review_at) {
        const Exclusive section;
        if (store.is_open()) move_window();
    }
    return gate.events || start < recording.closed_at;
}

bool window_is_ahead() { return recording.window == Window::ahead && recording.wanted; }

bool grant(const Exclusive& section, std::size_t bytes) {
    const std::uint64_t converted = (store.header().granted_bytes += bytes) * otf2_growth;
    if (converted > journal::file_size_limit()) {
        stop_events(section, Stop::file_limit);
    } else if (!disk_has_room(converted)) {
        stop_events(section, Stop::disk_low);
    } else if (settings().max_bytes != 0) {
        aside(section, [&] {
            if (!within_max_size(bytes * otf2_growth)) stop_events(section, Stop::max_size);
        });
    }
    return store.header().process.stop == Stop::none;
}

void stop_events(const Exclusive& /*section*/, Stop reason, long error) {
    journal::ProcessState& process = store.header().process;
    if (process.stop != Stop::none) return;
    process.stop_time = now();
    process.stop_errno = static_cast<std::uint32_t>(-error);
    process.stop = error == -EFBIG ? Stop::file_limit : reason;
    update_gate();
}

}  // namespace trace_run::preload
