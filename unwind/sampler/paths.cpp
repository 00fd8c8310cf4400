#include "unwind/sampler/paths.hpp"

#include <link.h>

#include "journal/python.hpp"
#include "preload/modules.hpp"
#include "unwind/python/sites.hpp"
#include "unwind/sampler/origin.hpp"

namespace trace_run::unwind {
namespace {

using journal::SiteTotals;
using preload::Thread;

constexpr preload::Function frame_node{"frame", journal::Api::sample, journal::Role::frame};
constexpr preload::Function call_node{"call", journal::Api::sample, journal::Role::path_call};

// The most frames between a wrapper and the program: the tracer's, and a language binding's.
constexpr std::size_t most_binding_frames = 16;

struct FramePlace {
    std::uint32_t module = 0;
    std::uintptr_t function = 0;
};

FramePlace place_of_frame(std::uint64_t address) {
    if (journal::python::is_line(address)) {
        const std::uint32_t module = journal::python::module_of(address);
        return {module, journal::python::bias_of(module)};
    }
    const CodePlace place = place_of(address);
    if (place.module == nullptr) return {};
    return {preload::module_id(*place.module, reinterpret_cast<const void*>(place.module_start)),
            place.function};
}

[[gnu::noinline]] SiteTotals* add_node(Thread& thread, const preload::Function& kind,
                                       std::uint64_t address, std::uint32_t parent) {
    const bool is_code = &kind == &frame_node && address != journal::path::cut_off;
    const FramePlace place = is_code ? place_of_frame(address) : FramePlace{};
    SiteTotals& node = thread.add_site(kind, address, parent, place.module);
    node.*journal::path::cpu_ns = 0;
    node.*journal::path::function_offset = place.function != 0 ? address - place.function : 0;
    return &node;
}

// Walks down the tree from its root.
class Descent {
public:
    Descent(Thread& thread, bool may_add) : thread_(thread), may_add_(may_add) {}

    [[gnu::always_inline]] bool step(const preload::Function& kind, std::uint64_t address) {
        // A path's nodes are mostly added in one go, so the next site is the first guess.
        node_ = thread_.slot->sites.data() + parent_;
        if (parent_ >= thread_.state().site_count || node_->address != address ||
            node_->object != parent_ || node_->key != Thread::key_of(kind)) {
            node_ = thread_.entry_for(Thread::key_of(kind), address, parent_);
        }
        if (node_ == nullptr) [[unlikely]] {
            if (!may_add_) return false;
            node_ = add_node(thread_, kind, address, parent_);
        }
        parent_ = node_->index + 1;
        return true;
    }

    // `node` is plus one.
    void start_at(std::uint32_t node) {
        parent_ = node;
        if (node != 0) node_ = &thread_.slot->sites[node - 1];
    }

    [[nodiscard]] SiteTotals* node() const { return node_; }

private:
    Thread& thread_;
    SiteTotals* node_ = nullptr;
    std::uint32_t parent_ = 0;
    bool may_add_;
};

// The frame of the wrapper that `frames[caller]` has called, or `caller` if that is not this call.
// A call that was left by a jump, or lies on another stack, is in none of the frames.
std::size_t wrapper_below(const Frames& frames, std::size_t caller, const journal::OpenCall& call) {
    // A suspended call has no wrapper, and lies at the very top of its function's frame.
    if (caller != 0 && call.frame + sizeof(void*) == frames[caller].stack) return caller - 1;
    for (std::size_t inner = caller; inner-- > 0 && caller - inner <= most_binding_frames;) {
        if (frames[inner].stack <= call.frame && call.frame < frames[inner + 1].stack) {
            return is_tracer_code(frames[inner].address) ? inner : caller;
        }
    }
    return caller;
}

// The return address of an open call. A site in a script does not have it.
std::uint64_t caller_of(const Thread& thread, const journal::OpenCall& call,
                        std::span<const StackFrame> frames) {
    const std::uint64_t address = thread.slot->sites[call.site].address;
    if (!journal::python::is_line(address)) return address;
    for (std::size_t index = 1; index < frames.size(); ++index) {
        if (frames[index].stack > call.frame && !is_tracer_code(frames[index].address))
            return frames[index].address;
    }
    return 0;
}

// Puts a script's frames among the native ones, outermost first.
class ScriptFrames {
public:
    explicit ScriptFrames(const python::Stack& stack)
        : stack_(stack),
          left_(stack.depth),
          python_(left_ != 0 ? python::interpreter() : nullptr) {}

    // Steps through this native frame, or through the Python frames that it runs.
    [[gnu::always_inline]] bool step(Descent& descent, const StackFrame& native, bool is_root) {
        if (python_ == nullptr) [[likely]]
            return descent.step(frame_node, native.address);
        const std::size_t before = left_;
        for (; left_ != 0 && stack_.frames[left_ - 1].stack >= native.stack; --left_) {
            if (!descent.step(frame_node, stack_.frames[left_ - 1].address)) return false;
        }
        const bool is_in_python = python_->extent.contains(reinterpret_cast<void*>(native.address));
        const bool is_left_out = (left_ != before && is_in_python) ||
                                 (left_ == 0 && stack_.is_in_tracer) ||
                                 python::is_replaced(*python_, native.address);
        return (is_left_out && !is_root) || descent.step(frame_node, native.address);
    }

private:
    const python::Stack& stack_;
    std::size_t left_;
    const python::Interpreter* python_;
};

}  // namespace

[[gnu::hot]] Path intern(Thread& thread, const Frames& frames, Capture capture,
                         python::Stack& script, bool may_add) {
    const journal::ThreadState& state = thread.state();
    const auto most_new =
        static_cast<std::uint32_t>(capture.depth + script.depth + state.depth + 1);
    Descent descent(thread, may_add && thread.make_room_for_sites(most_new));
    descent.start_at(cut_at_origin(thread, frames, capture, script));
    Path path;
    ScriptFrames script_frames(script);
    const std::size_t depth = script.fit_into({frames.data(), capture.depth});
    const bool is_whole = capture.reached_root && script.end == python::Stack::End::root;
    if (!is_whole && !descent.step(frame_node, journal::path::cut_off)) return {};
    std::array<std::uint64_t, journal::max_open_calls> callers;
    for (std::uint32_t level = 0; level < state.depth; ++level) {
        callers[level] = caller_of(thread, state.calls[level], {frames.data(), depth});
    }
    std::uint32_t next_call = 0;
    for (std::size_t index = depth; index-- > 0;) {
        const std::uintptr_t address = frames[index].address;
        const bool is_root = is_whole && index + 1 == depth;
        if (!is_tracer_code(address) && !script_frames.step(descent, frames[index], is_root))
            return {};
        for (std::uint32_t level = next_call; level < state.depth; ++level) {
            if (callers[level] != address) continue;
            const SiteTotals& site = thread.slot->sites[state.calls[level].site];
            const std::size_t wrapper = wrapper_below(frames, index, state.calls[level]);
            if (wrapper == index) continue;
            if (!descent.step(call_node, site.function)) return {};
            path.calls[level] = descent.node();
            next_call = level + 1;
            index = wrapper;
            break;
        }
    }
    path.leaf = descent.node();
    return path;
}

KnownPaths::Entry KnownPaths::entry_for(const Thread& thread, const journal::OpenCall& call,
                                        std::uint32_t node) {
    const bool is_in_script = journal::python::is_line(thread.slot->sites[call.site].address);
    return {static_cast<std::uint32_t>(call.frame) ^ (is_in_script ? python::last_call_stack : 0),
            call.site, node, thread.state().totals_number};
}

std::uint32_t KnownPaths::find(const Thread& thread, const journal::OpenCall& call) const {
    Entry wanted = entry_for(thread, call, 0);
    const Entry& entry = entries_[place_for(wanted)];
    wanted.node = entry.node;
    return entry == wanted ? entry.node : 0;
}

[[gnu::hot]] void KnownPaths::give(Thread& thread, const Path& path) {
    const journal::ThreadState& state = thread.state();
    for (std::uint32_t level = 0; level < state.depth; ++level) {
        if (path.calls[level] == nullptr) continue;
        const journal::OpenCall& call = state.calls[level];
        thread.set_path(thread.slot->sites[call.site], *path.calls[level]);
        thread.stack_marks[call.site] = static_cast<std::uint32_t>(call.frame);
        const Entry entry = entry_for(thread, call, path.calls[level]->index + 1);
        entries_[place_for(entry)] = entry;
    }
}

}  // namespace trace_run::unwind
