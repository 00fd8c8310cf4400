#include "preload/writer_process.hpp"

#include <link.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "journal/layout.hpp"
#include "journal/liveness.hpp"
#include "preload/gate.hpp"
#include "preload/process.hpp"
#include "preload/store.hpp"

namespace trace_run::preload {
namespace {

constexpr std::uint32_t could_not_start = ~0U;
constexpr std::uint64_t patience_ns = 20'000'000'000;

using Stack = std::array<std::byte, 16384>;
alignas(16) Stack middle_stack;
alignas(16) Stack writer_stack;
constinit journal::Path writer_path;

int execute_writer(void* /*unused*/) {
    // Its own process group keeps it from the signals that end the job. A new session would too,
    // but would give it an autogroup of its own, and so undo its idle priority.
    sys::call(SYS_setpgid, 0, 0);
    journal::FixedText<16> pid;
    pid << gate.pid;
    const std::array<const char*, 4> arguments{writer_path.c_str(), store.log_path(), pid.c_str(),
                                               nullptr};
    // The search path is all that it may need of the program's environment.
    constexpr std::string_view search_path = "LD_LIBRARY_PATH";
    const char* value = journal::find_variable(environment(), search_path);
    const std::array<const char*, 2> variables{
        value != nullptr ? value - search_path.size() - 1 : nullptr, nullptr};
    sys::call(SYS_execve, arguments[0], arguments.data(), variables.data());
    return 1;
}

// This process lives only to make the writer an orphan, which the program's wait cannot see.
int start_orphan(void* /*unused*/) {
    close_all_descriptors();
    for (int standard = 0; standard < 3; ++standard) {
        sys::call(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    }
    // The writer inherits the lock, so there is no moment at which it lives without it.
    const long live = sys::call(SYS_openat, AT_FDCWD, store.live_path(), O_RDWR);
    if (!journal::take_lock(live, journal::writer_lock_byte)) return 1;
    const int pid =
        clone(execute_writer, writer_stack.end(), CLONE_VM | CLONE_VFORK | SIGCHLD, nullptr);
    if (pid > 0) store.header().writer_pid = static_cast<std::uint32_t>(pid);
    return 0;
}

bool adopts_orphans() {
    int is_subreaper = 0;
    sys::call(SYS_prctl, PR_GET_CHILD_SUBREAPER, &is_subreaper);
    return is_subreaper != 0 || gate.pid == 1;
}

// The writer would be in that namespace. As its first process it would take the namespace with it.
bool has_namespace_for_children() {
    constexpr const char* link = "/proc/thread-self/ns/pid_for_children";
    struct stat own {};
    struct stat theirs {};
    if (sys::call(SYS_newfstatat, AT_FDCWD, link, &theirs, AT_SYMLINK_NOFOLLOW) != 0) return false;
    return sys::call(SYS_newfstatat, AT_FDCWD, link, &theirs, 0) != 0 ||
           sys::call(SYS_newfstatat, AT_FDCWD, "/proc/thread-self/ns/pid", &own, 0) != 0 ||
           own.st_ino != theirs.st_ino;
}

bool writer_is_alive() {
    const Exclusive section;
    bool alive = false;
    aside(section, [&] {
        const sys::File live(store.live_path(), O_RDONLY);
        alive = journal::is_locked(live.descriptor(), journal::writer_lock_byte);
    });
    return alive;
}

}  // namespace

void start_writer(const Exclusive& /*section*/) {
    if (!store.is_open() || store.header().writer_pid != 0) return;
    store.header().writer_pid = could_not_start;
    const bool has_work = settings().mode == journal::Mode::trace || store.live_is_in_scratch();
    if (!has_work || adopts_orphans() || has_namespace_for_children()) return;
    writer_path.clear() << library_folder() << "/" << journal::layout::writer;
    const int saved_errno = errno;
    // With no exit signal it raises no SIGCHLD, and only a wait for __WCLONE sees it.
    const int pid = clone(start_orphan, middle_stack.end(), CLONE_VM | CLONE_VFORK, nullptr);
    if (pid > 0) sys::call(SYS_wait4, pid, nullptr, __WCLONE, nullptr);
    errno = saved_errno;
}

bool has_writer() {
    const std::uint32_t pid = store.header().writer_pid;
    return pid != 0 && pid != could_not_start;
}

void wait_for_writer() {
    if (!writer_is_alive()) return;
    journal::LiveHeader& header = store.header();
    sys::call(SYS_kill, header.writer_pid, SIGUSR1);
    std::uint32_t beats = 0;
    std::uint64_t last_beat_ns = monotonic_ns();
    for (long pause_ns = 500'000; monotonic_ns() - last_beat_ns < patience_ns;
         pause_ns = std::min(pause_ns + pause_ns / 8, 20'000'000L)) {
        const timespec pause{0, pause_ns};
        sys::call(SYS_nanosleep, &pause, nullptr);
        if (!writer_is_alive()) return;
        if (std::exchange(beats, std::atomic_ref(header.writer_beats).load()) != beats) {
            last_beat_ns = monotonic_ns();
        }
    }
}

}  // namespace trace_run::preload
