// The call paths of traced calls. Long calls and large allocations pay for a stack each time; other
// calls only when their site is first seen at that stack depth.
#include "journal/python.hpp"
#include "preload/clock.hpp"
#include "preload/hooks.hpp"
#include "unwind/sampler/state.hpp"

namespace trace_run::unwind {
namespace {

using preload::Thread;

// perf_event's timer is silent in the kernel, where a long call may have spent its time.
void count_missed_time(Timer& timer, const journal::OpenCall& call, journal::SiteTotals& node) {
    if (timer.kind() != journal::SamplerKind::perf_event) return;
    constexpr std::uint64_t unit_ns = 10'000;
    const preload::Ticks duration = std::max(preload::now(), call.start) - call.start;
    const std::uint64_t duration_ns =
        duration / std::max<std::uint64_t>(preload::ticks_in(unit_ns), 1) * unit_ns;
    if (duration_ns > timer.period_ns())
        node.*journal::path::cpu_ns += timer.take_missed(duration_ns);
}

void find_path(Thread& thread, bool afresh) {
    Sampling* sampling = sampling_of(thread);
    if (sampling == nullptr) return;
    if (afresh && !preload::gate.events) mark_as_alive(preload::now());
    const journal::ThreadState& state = thread.state();
    const journal::OpenCall& open = state.calls[state.depth - 1];
    if (const std::uint32_t known = afresh ? 0 : sampling->known_paths.find(thread, open)) {
        return thread.set_path(thread.slot->sites[open.site], thread.slot->sites[known - 1]);
    }
    Frames& frames = sampling->call_frames;
    // Only a call with a site in the script has been asked whether it frees memory.
    const bool is_in_script = journal::python::is_line(thread.slot->sites[open.site].address);
    sampling->call_script.capture(is_in_script ? python::Trust::known_pages
                                               : python::Trust::nothing);
    const Path path = intern(thread, frames, capture_here(frames), sampling->call_script, true);
    sampling->known_paths.give(thread, path);
    if (journal::SiteTotals* node = path.calls[state.depth - 1]) {
        count_missed_time(sampling->timer, open, *node);
    }
}

TRACE_RUN_HOOKS call_paths_hooks{.path_wanted = find_path};

}  // namespace
}  // namespace trace_run::unwind
