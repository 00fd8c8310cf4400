// Writes one thread's calls, with their details, as OTF2's conventions have them.
#pragma once

#include <span>

#include "output/convert/context.hpp"

namespace trace_run::output {

using Details = std::span<const journal::Event>;

class Translator {
public:
    // Begins the thread in its lane.
    Translator(Context& context, std::uint32_t stream);

    // A call is these two with the same details, and anything nested between them.
    void enter(Ticks time, const Callee& callee, Details details);
    void leave(Ticks time, Details details);
    // For a call whose details were not known when it was entered.
    void leave_late(Ticks time, Details details);
    void leave_unfinished(Ticks time);

    // It is left like a call.
    void enter_region(Ticks time, Callee callee);
    void counter(Ticks time, std::uint32_t function, double value);
    void switched(Ticks time, bool is_on) { lane_.switch_recording(clipped(time), is_on); }

    void polls(Ticks start, Ticks end, const Callee& callee, const journal::event::Polls& run);
    void thread_created(Ticks time, std::uint32_t stream);
    void flush(Ticks start, Ticks stop) { lane_.expect_flush(start, stop); }

    // `is_early` is as in the journal.
    void sample(const Sample& sample, bool is_early);

    // Ends the thread, and whatever calls are open.
    void end(Ticks time);

    [[nodiscard]] Lane& lane() const { return lane_; }
    [[nodiscard]] std::size_t depth() const { return starts_.size(); }

private:
    [[nodiscard]] const Thread& thread() const {
        return context_.part.summary.contents.threads[thread_];
    }
    [[nodiscard]] Ticks clipped(Ticks time) const {
        return std::max(time, context_.foresight.window.from);
    }
    void begin_thread();
    void open_all(Ticks time, Details details);

    // What a detail writes at the start of its call, and at the end (translator_*.cpp).
    void open(Ticks /*time*/, const auto& /*detail*/) {}
    void close(Ticks /*time*/, const auto& /*detail*/) {}

    void open(Ticks time, const journal::event::Send& send);
    void close(Ticks time, const journal::event::Receive& receive);
    void open(Ticks time, const journal::event::SendStart& send);
    void close(Ticks time, const journal::event::SendDone& done);
    void close(Ticks time, const journal::event::ReceiveStart& start);
    void close(Ticks time, const journal::event::ReceiveDone& done);
    void close(Ticks time, const journal::event::Cancelled& cancelled);
    void open(Ticks time, const journal::event::Collective& collective);
    void close(Ticks time, const journal::event::Collective& collective);
    void open(Ticks time, const journal::event::CollectiveStart& start);
    void close(Ticks time, const journal::event::CommCreated& created);
    void close(Ticks time, const journal::event::CommFreed& freed);

    void open(Ticks time, const journal::event::WindowCollective& collective);
    void close(Ticks time, const journal::event::WindowCollective& collective);
    void open(Ticks time, const journal::event::RmaTransfer& transfer);
    void close(Ticks time, const journal::event::RmaDone& done);
    void open(Ticks time, const journal::event::RmaSync& sync);
    void close(Ticks time, const journal::event::RmaSync& sync);
    void complete_transfers(Ticks time, std::uint32_t window, std::uint32_t target, bool remotely);

    void close(Ticks time, const journal::event::Opened& opened);
    void close(Ticks time, const journal::event::Duplicated& duplicated);
    void close(Ticks time, const journal::event::Closed& closed);
    void close(Ticks time, const journal::event::Seek& seek);
    void close(Ticks time, const journal::event::Deleted& deleted);
    void open(Ticks time, const journal::event::IoTransfer& transfer);
    void close(Ticks time, const journal::event::IoTransfer& transfer);
    void close(Ticks time, const journal::event::IoDone& done);
    void open(Ticks time, const journal::event::IoFolded& folded);
    [[nodiscard]] std::uint64_t matching_id(std::uint32_t handle, std::uint64_t request) const;

    void close(Ticks time, const journal::event::ThreadJoined& joined);
    void close(Ticks time, const journal::event::LockAcquired& lock);
    void open(Ticks time, const journal::event::LockReleased& lock);

    void close(Ticks time, const journal::event::GpuCall& call);

    Context& context_;
    std::uint32_t stream_;
    std::uint32_t thread_;
    Lane& lane_;
    std::uint64_t sequence_ = OTF2_UNDEFINED_UINT64;
    std::vector<Ticks> starts_;  // of the open calls
    // The ids of those that are not complete, by window and target.
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::uint64_t>> transfers_;
    std::size_t open_transfers_ = 0;
    std::uint64_t transfer_count_ = 0;
};

// Ends what the first main thread of the process began.
void end_program(Context& context, Ticks time);

}  // namespace trace_run::output
