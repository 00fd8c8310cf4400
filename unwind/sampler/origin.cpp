#include "unwind/sampler/origin.hpp"

#include <link.h>
#include <sys/auxv.h>

#include <algorithm>

#include "preload/symbols.hpp"
#include "unwind/sampler/state.hpp"

namespace trace_run::unwind {
namespace {

using preload::Thread;

bool is_machinery(const Thread& thread, const StackFrame& frame) {
    return is_tracer_code(frame.address) ||
           thread.runtime.contains(reinterpret_cast<const void*>(frame.address));
}

bool is_system_code(const StackFrame& frame) {
    static constinit preload::Relaxed<const link_map*> libc;
    if (libc == nullptr) libc = preload::libc_module();
    const CodePlace place = place_of(frame.address);
    return place.module == libc || place.module_start == getauxval(AT_SYSINFO_EHDR);
}

}  // namespace

std::uint32_t cut_at_origin(const Thread& thread, const Frames& frames, Capture& capture,
                            python::Stack& script) {
    const preload::Origin& origin = thread.origin;
    if (origin.node == 0 || origin.table != thread.state().totals_number) return 0;
    std::size_t depth = 0;
    while (depth < capture.depth &&
           (frames[depth].stack < origin.stack || !is_machinery(thread, frames[depth]))) {
        ++depth;
    }
    if (depth == capture.depth) return 0;
    for (; script.depth != 0 && script.frames[script.depth - 1].stack >= frames[depth].stack;
         --script.depth)
        script.end = python::Stack::End::root;
    while (depth != 0 && is_machinery(thread, frames[depth - 1])) --depth;
    capture = {depth, true};
    return origin.node;
}

bool is_in_runtime(const Thread& thread, const Frames& frames, Capture capture) {
    for (const StackFrame& frame : std::span(frames.data(), capture.depth)) {
        if (thread.runtime.contains(reinterpret_cast<const void*>(frame.address))) return true;
        if (!is_tracer_code(frame.address) && !is_system_code(frame)) return false;
    }
    return true;
}

std::uint32_t path_into_runtime(Thread& thread) {
    Sampling* sampling = sampling_of(thread);
    if (sampling == nullptr) return 0;
    Frames& frames = sampling->call_frames;
    Capture capture = capture_here(frames);
    const std::span stack(frames.data(), capture.depth);
    const auto caller = std::ranges::find_if_not(
        stack, [&](const StackFrame& frame) { return is_machinery(thread, frame); });
    capture.depth =
        static_cast<std::size_t>(std::copy(caller, stack.end(), stack.begin()) - stack.begin());
    sampling->call_script.capture(python::Trust::nothing);
    const journal::SiteTotals* leaf =
        intern(thread, frames, capture, sampling->call_script, true).leaf;
    return leaf != nullptr ? leaf->index + 1U : 0;
}

}  // namespace trace_run::unwind
