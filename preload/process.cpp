#include "preload/process.hpp"

#include <link.h>
#include <pthread.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "journal/job.hpp"
#include "preload/clock.hpp"
#include "preload/hooks.hpp"
#include "preload/modules.hpp"
#include "preload/pause.hpp"
#include "preload/recording.hpp"
#include "preload/sanitizers.hpp"
#include "preload/signals.hpp"
#include "preload/standstill.hpp"
#include "preload/store.hpp"
#include "preload/threads.hpp"
#include "preload/variables.hpp"
#include "preload/writer_process.hpp"

extern "C" {
[[gnu::weak,
  gnu::visibility("hidden")]] extern const trace_run::preload::Hooks __start_trace_run_hooks[];
[[gnu::weak,
  gnu::visibility("hidden")]] extern const trace_run::preload::Hooks __stop_trace_run_hooks[];
}

namespace trace_run::preload {
namespace {

using journal::Ending;

enum class Part : std::uint8_t {
    unknown,
    none,
    launcher,
    launchers_helper,  // started by a launcher, but not as a rank
    traced,
};

// These outlive a fork, unlike the gate.
Part part = Part::unknown;
bool use_counter = false;

bool program_is(bool (*matches)(std::string_view)) {
    return matches(journal::base_name(program_path())) ||
           matches(journal::base_name(executable_path()));
}

bool is_trace_run(std::string_view program) { return program == "trace-run"; }

// Programs that only adjust the process and then execute another.
bool is_prefix_command(std::string_view program) {
    static constexpr std::array<std::string_view, 10> names{
        "env",    "nice",   "nohup", "numactl", "taskset",
        "stdbuf", "setsid", "chrt",  "ionice",  "prlimit"};
    return std::count(names.begin(), names.end(), program) != 0;
}

Part find_part(const Exclusive& section) {
    if (!read_surroundings(section)) return Part::none;
    use_counter =
        settings().clock == journal::ClockChoice::automatic && counter_is_trustworthy(section);
    if (program_is(journal::is_launcher)) return Part::launcher;
    const bool below_launcher =
        journal::find_variable(environment(), journal::launcher_variable) != nullptr;
    return below_launcher && !journal::placement(environment()) ? Part::launchers_helper
                                                                : Part::traced;
}

void define_image(const Exclusive& /*section*/) {
    static constinit journal::FixedText<max_definition_text> words;
    words.clear();
    for (char* const* word = arguments(); *word != nullptr; ++word) {
        words << std::string_view(*word, std::strlen(*word) + 1);
    }
    store.define(journal::definition::Image{now(), program_path(), words.view()});
}

void close_journal(const Exclusive& section) {
    journal::LiveHeader& header = store.header();
    const long error = store.append(section, [&](journal::Appender& appender) {
        const journal::ProcessState process = header.process;
        appender(journal::BlockKind::process, 0, 0, journal::bytes_of(process));
        append_all_threads(section, appender);
        appender(journal::BlockKind::end, 0, 0, journal::bytes_of(process));
    });
    // After a failure the live file stays, and the merge reads the rest from there.
    header.closed = error == 0 ? 1 : 0;
}

// What the process did before it became a launcher is kept, unless it only prepared for that.
void leave_journal(const Exclusive& section) {
    if (store.header().expendable != 0 && store.header().writer_pid == 0) return store.discard();
    retire_earlier_threads(section);
    store.header().process.ending = Ending::exit;
    store.header().process.status = 0;
    close_journal(section);
    if (!store.is_open()) store.remove_live_file();
    store.disown();
}

void begin_journal(const Exclusive& section, bool forked, const journal::ProcessState& inherited) {
    journal::LiveHeader& header = store.header();
    retire_earlier_threads(section);
    journal::ProcessState& process = header.process;
    // The heap of a child that has only prepared for this exec was its parent's.
    if (header.expendable != 0) process.peak_heap_bytes = 0;
    header.expendable = forked || program_is(is_prefix_command) ? 1 : 0;
    process.ending = Ending::none;
    process.end_time = 0;
    process.heap_bytes = inherited.heap_bytes;
    process.heap_blocks = inherited.heap_blocks;
    reset_functions();
    reset_modules();
    define_image(section);
    gate.every_call = settings().every_call;
    calibrate(process.first_clock, process.last_clock = read_clocks());
    start_recording(section);
    if (!forked) watch_fatal_signals();
    run_hooks(&Hooks::started, forked);
    const journal::ApiSet wanted = settings().apis;
    const journal::ApiSet ceded = wanted & sanitizers_apis();
    if (ceded != 0) {
        leave_note((ceded & bit(journal::Api::pthread)) != 0
                       ? "the heap and locks of a program with ThreadSanitizer are not recorded"
                       : "the heap of a program with a sanitizer is not recorded");
    }
    gate.chosen = wanted & ~ceded;
    open_gate(section, forked);
}

void start(const Exclusive& section) {
    const bool forked = part != Part::unknown;
    if (!forked) {
        bypass_sanitizer();
        part = find_part(section);
        if (part != Part::none) keep_own_variables(settings().output);
        hide_added_variables(part == Part::launcher);
    }
    gate.pid = static_cast<std::uint32_t>(sys::call(SYS_getpid));
    if (forked && gate.pid == 1) stop_watching_fatal_signals();
    gate.use_counter = use_counter;
    gate.events = false;
    gate.events_until = 0;
    gate.review_at = ~Ticks{0};
    if (part == Part::none || (forked && part != Part::traced)) return;
    constexpr int wipe_on_fork = 18;  // Linux 4.14; before that, the fork handler does it
    sys::call(SYS_madvise, &gate, sizeof gate, wipe_on_fork);
    journal::ProcessState inherited{};
    if (forked && store.is_open()) {
        inherited = store.header().process;
        if (local.thread != nullptr) {
            inherited.heap_bytes += local.thread->state().heap_bytes;
            inherited.heap_blocks += local.thread->state().heap_blocks;
        }
    }
    store.disown();
    start_threads(section, forked);
    long error = 0;
    const Store::Opened opened = store.open(section, settings(), part == Part::traced, error);
    if (part != Part::traced) {
        if (opened == Store::Opened::continued) leave_journal(section);
    } else if (opened == Store::Opened::failed) {
        complain(section,
                 {"on ", host_name().view(), ", ", journal::base_name(program_path()),
                  " runs untraced: cannot record in ", settings().output, ": ", error_text(error)});
    } else {
        begin_journal(section, forked, inherited);
    }
}

void start_once(bool insist) {
    const int saved_errno = errno;
    {
        const Exclusive section;
        if (insist && part == Part::launchers_helper) {
            part = Part::unknown;
            unsetenv(journal::launcher_variable.data());
            gate.apis = 0;
        }
        if ((gate.apis & Gate::started) == 0) start(section);
        gate.apis = gate.apis | Gate::started;
    }
    if ((gate.apis & Gate::tracing) != 0) {
        mark_as_program_code(_r_debug.r_map->l_ld);
        attach_thread();
        mark_pause_at_start();
    }
    errno = saved_errno;
}

void start_in_forked_child() {
    if (gate.pid != sys::call(SYS_getpid)) {
        gate.apis = 0;
        gate.lock = 0;
        gate.is_aside = false;
    }
    local.vforked = 0;
    is_tracing();
}

bool owns_journal() { return gate.pid == sys::call(SYS_getpid) && store.is_open(); }

// The other ranks wait for an aborting one to be gone.
bool will_wait_for_writer() {
    return has_writer() && store.header().process.ending != Ending::abort;
}

void finish_at_exit(int status, void* /*unused*/) {
    if (is_tracing()) run_hooks(&Hooks::exiting);
    // The job may be killed during the wait. glibc's fcloseall closes nothing: it is exit's next
    // step, which unlike fflush does not wait for a thread that is reading.
    if (owns_journal() && will_wait_for_writer()) fcloseall();
    finish_process(status);
}

[[gnu::constructor]] void on_load() {
    const int saved_errno = errno;
    const bool traced = is_tracing();
    if (part != Part::none) {
        {
            const Unobserved unobserved;
            pass_on_surroundings(part == Part::launcher && !program_is(is_trace_run));
            pthread_atfork(nullptr, nullptr, start_in_forked_child);
            // Registered before the loader's own handler, so it runs after all destructors.
            on_exit(finish_at_exit, nullptr);
        }
        if (traced) run_hooks(&Hooks::loaded);
    }
    errno = saved_errno;
}

}  // namespace

std::span<const Hooks> all_hooks() { return {__start_trace_run_hooks, __stop_trace_run_hooks}; }

bool is_tracing() {
    if (local.unobserved) return false;
    if (local.vforked != 0) {
        if (sys::call(SYS_getpid) != gate.pid) return false;
        if (--local.vforked == 0 && local.kind != journal::ThreadKind::library) {
            local.usual = local.thread;
        }
    }
    if ((gate.apis & Gate::started) == 0) start_once(false);
    return (gate.apis & Gate::tracing) != 0;
}

void insist_on_tracing() {
    if (!is_tracing() && part == Part::launchers_helper) start_once(true);
}

void note_ending(Ending ending, std::uint32_t status) {
    if (!owns_journal()) return;
    journal::ProcessState& process = store.header().process;
    if (process.ending != Ending::none && process.ending != Ending::exec) return;
    process.last_clock = read_clocks();
    process.end_time = now();
    process.status = status;
    process.ending_stream = local.thread != nullptr ? local.thread->state().stream : 0;
    fence();
    process.ending = ending;
    if (!local.unobserved) run_hooks(&Hooks::leaving);
}

void withdraw_ending() {
    if (!owns_journal()) return;
    journal::ProcessState& process = store.header().process;
    if (process.ending != Ending::exec && process.ending != Ending::exit) return;
    process.ending = Ending::none;
    process.end_time = 0;
}

void finish_process(int exit_status) {
    if (!is_tracing() || !owns_journal()) return;
    run_hooks(&Hooks::leaving);
    if (will_wait_for_writer()) block_programs_signals();
    {
        const Exclusive section;
        if ((gate.apis & Gate::tracing) == 0) return;
        gate.apis = Gate::started;
        hold_other_threads(section);
        note_ending(Ending::exit, static_cast<std::uint32_t>(exit_status) & 0xff);
        run_hooks(&Hooks::ending);
        close_journal(section);
    }
    if (!store.is_open()) {
        if (will_wait_for_writer()) wait_for_writer();
        store.remove_live_file();
    }
    release_other_threads();
}

void expect_vfork() {
    // Being in the parent does not prove that the child has been: a signal handler may come first.
    constexpr std::uint8_t looks = 16;
    local.vforked = looks;
    local.usual = nullptr;
}

void leave_note(std::string_view text) { store.define(journal::definition::Note{text}); }

}  // namespace trace_run::preload
