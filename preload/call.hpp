// One call of a wrapped function. This is the hot path: no lock, allocation or system call.
//
//     Call call(function, caller);
//     if (!call) return real(...);
//     result = real(...);
//     call.stop();
//     call.add(detail);
//     call.finish();
//
// Nothing outside the tracer may be called between stop and finish. There is no destructor, because
// the real function may never return: the next wrapper sees that from the stack address.
#pragma once

#include "preload/recording.hpp"
#include "preload/thread.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::preload {

// False if it is settled that the API is not recorded.
[[gnu::always_inline]] inline bool may_trace(journal::Api api) {
    return (gate.apis & (journal::bit(api) | Gate::started)) != Gate::started;
}

// The calling thread if it records this API and is in no other call; otherwise look more closely.
[[gnu::always_inline]] inline Thread* idle_thread(journal::Api api) {
    if ((gate.apis & journal::bit(api)) == 0) return nullptr;
    Thread* thread = local.usual;
    return thread != nullptr && (thread->busy | thread->state().depth) == 0 ? thread : nullptr;
}

// Who may be calling from within another traced call.
enum class Caller : std::uint8_t {
    anyone,   // the outer function itself, for all we know
    program,  // a callback, unless a library has itself called the function by name
};

// Which calls made on this thread now are recorded.
Inside visibility(const Thread& thread);

// Gives the innermost open call of a busy thread its path. Returns its site, which may have moved.
SiteTotals* find_path(Thread& thread, bool afresh);

class Call {
public:
    [[gnu::always_inline]] Call(const Function& function, const void* caller,
                                std::uint32_t object = 0, Caller who = Caller::anyone)
        : thread_(idle_thread(function.api)) {
        std::uint32_t depth = 0;
        if (thread_ == nullptr) [[unlikely]] {
            // In a pause, what MPI is asked to make and to send must still be followed.
            if (!may_trace(function.api) && !(is_paused() && function.api == journal::Api::mpi))
                return;
            const Admission admission = admit(function, caller, &anchor_, who);
            if (admission.thread == nullptr) return;
            thread_ = admission.thread;
            depth = thread_->state().depth;
            object |= admission.object_flags;
        }
        Thread& thread = *thread_;
        thread.occupy(&anchor_);
        const SiteTotals* site = thread.site(function, caller, object);
        if (site == nullptr) [[unlikely]] {
            thread.vacate();
            thread_ = nullptr;
            return;
        }
        anchor_ = {&function, caller, object};
        depth_ = depth;
        journal::ThreadState& state = thread.state();
        journal::OpenCall& open = state.calls[depth];
        open.frame = reinterpret_cast<std::uintptr_t>(&anchor_);
        open.site = site->index;
        open.announced = 0;
        open.inside = static_cast<std::uint8_t>(function.inside);
        open.awaited = 0;
        open.start = now();
        fence();
        state.depth = depth + 1;
        thread.vacate();
    }
    // Takes up a call that was suspended, to end it.
    Call(Thread& thread, const Function& function, const void* caller, std::uint32_t depth,
         std::uintptr_t frame)
        : anchor_{&function, caller, 0}, thread_(&thread), depth_(depth) {
        std::uint64_t& known = thread.state().calls[depth].frame;
        if (known == frame) known = reinterpret_cast<std::uintptr_t>(&anchor_);
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

    // Whether the call counts. If not, no other member may be used.
    explicit operator bool() const { return thread_ != nullptr; }

    [[nodiscard]] Thread& thread() const { return *thread_; }

    // For a call that has two callbacks in place of a wrapper: it stays open when this object goes,
    // as if its wrapper were at `frame`. Returns its depth.
    [[nodiscard]] std::uint32_t suspend(std::uintptr_t frame) const {
        thread_->state().calls[depth_].frame = frame;
        return depth_;
    }

    // Says what the call is about to wait for, in case it never returns.
    [[gnu::always_inline]] void await(const journal::Awaited& what) const {
        journal::ThreadState& state = thread_->state();
        std::uint16_t& count = state.calls[depth_].awaited;
        if (count < journal::max_awaited) state.awaited[count] = what;
        count += count != UINT16_MAX;
    }

    // The real function has returned. Says whether the call is an event.
    [[gnu::always_inline]] bool stop() {
        Thread& thread = *thread_;
        thread.occupy(&anchor_);
        end_ = now();
        journal::ThreadState& state = thread.state();
        if (state.depth != depth_ + 1 ||
            state.calls[depth_].frame != reinterpret_cast<std::uintptr_t>(&anchor_)) [[unlikely]] {
            const Reopened reopened = reopen(thread, anchor_, depth_);
            thread_ = reopened.thread;
            depth_ = reopened.depth;
        }
        const journal::OpenCall& open = thread_->state().calls[depth_];
        site_ = &thread_->slot->sites[open.site];
        start_ = std::min(open.start, end_);
        if (needs_path()) [[unlikely]]
            site_ = find_path(*thread_, duration() >= gate.long_call);
        is_event_ = (end_ < gate.events_until || is_event_after_all(*thread_, start_, end_)) &&
                    site_->described_in != SiteTotals::filtered;
        return is_event_;
    }

    // Only between stop and finish.
    [[nodiscard]] const SiteTotals& site() const { return *site_; }
    [[nodiscard]] Ticks duration() const { return end_ - start_; }
    [[nodiscard]] bool is_event() const { return is_event_; }
    // Whether nothing has been recorded inside it, and it is too short to be worth an event.
    [[nodiscard]] bool is_foldable() const {
        return duration() < gate.short_call && !is_announced();
    }

    template <class Detail>
    [[gnu::always_inline]] void add(const Detail& detail) const {
        if (is_event_) thread_->write(detail);
    }

    void count_bytes(std::uint64_t out, std::uint64_t in) const {
        site_->bytes_out += out;
        site_->bytes_in += in;
    }

    // Counts bytes for the call that started what this one completes.
    void count_bytes_for(const Function& function, const void* caller, std::uint32_t object,
                         std::uint64_t out, std::uint64_t in);
    // The same for this function and place, with another object.
    void count_bytes_for(std::uint32_t object, std::uint64_t out, std::uint64_t in);

    // For a stopped call whose object was not known when it began.
    void change_object(std::uint32_t object);

    // A stopped call in a pause ends what the trace shows to have begun, and so is an event.
    void insist();

    // For a call that turns out to have begun earlier.
    void backdate(Ticks start) const { thread_->state().calls[depth_].start = start; }

    // Takes the call path afresh, however short the call was. Before any bytes are counted.
    void take_path() {
        if (duration() < gate.long_call) site_ = find_path(*thread_, true);
    }

    // Ends the call as an event.
    [[gnu::always_inline]] void finish() const {
        Thread& thread = *thread_;
        ++site_->events;
        if (is_event_ && depth_ == 0 && !is_announced() && thread.state().polls.count == 0 &&
            thread.has_room(*site_)) [[likely]] {
            const Ticks gap = thread.advance_to(start_);
            thread.put(journal::event::Call{site_->index, gap, thread.advance_to(end_)});
        } else if (is_event_ || is_announced()) {
            write_unusual(thread, depth_, start_, end_);
        } else {
            thread.unwritten_polls = {};
        }
        close();
    }

    // Ends it in the totals alone, if it was short. It must have no details then.
    [[gnu::always_inline]] void finish_or_fold() const { is_foldable() ? close() : finish(); }

    // The same however long it was.
    void fold() const { is_announced() ? finish() : close(); }

    // Ends a poll that found nothing: it joins those before it in one event.
    [[gnu::always_inline]] void finish_empty_poll() const {
        journal::PollRun& run = thread_->state().polls;
        if (gate.every_call || depth_ != 0 || is_announced()) [[unlikely]]
            return finish_or_fold();
        if (is_event_) [[likely]] {
            if (run.count == 0 || start_ - run.end > gate.poll_gap) [[unlikely]] {
                thread_->end_poll_run();
                run = {.start = start_, .site = site_->index};
            } else if (run.site != site_->index) {
                run.mixed |= thread_->slot->sites[run.site].function != site_->function;
            }
            run.end = end_;
            run.in_calls += duration();
            ++run.count;
        } else {
            site_->events += thread_->unwritten_polls.add(start_, end_) ? 1 : 0;
        }
        close();
    }

private:
    // Its address on the stack tells nested calls from abandoned ones.
    struct Anchor {
        const Function* function;
        const void* caller;
        std::uint32_t object;
    };
    struct Admission {
        Thread* thread;
        std::uint32_t object_flags;
    };
    struct Reopened {
        Thread* thread;
        std::uint32_t depth;
    };

    static Admission admit(const Function& function, const void* caller, const void* frame,
                           Caller who);
    static Reopened reopen(Thread& thread, const Anchor& anchor, std::uint32_t depth);
    static bool is_event_after_all(const Thread& thread, Ticks start, Ticks end);
    static void write_unusual(Thread& thread, std::uint32_t depth, Ticks start, Ticks end);

    // With a site that differs from the call's own only in its object.
    void share_path(SiteTotals& other) const;

    // In one comparison: the call was long, or its site was last called at another stack depth.
    [[nodiscard, gnu::always_inline]] bool needs_path() const {
        const Ticks moved = thread_->stack_marks[site_->index] ^
                            static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(&anchor_));
        return (duration() | moved << 32) >= gate.long_call;
    }

    [[nodiscard]] bool is_announced() const {
        return thread_->state().calls[depth_].announced != 0;
    }

    [[gnu::always_inline]] void close() const {
        fence();
        thread_->state().depth = depth_;
        ++site_->calls;
        add_time(*site_, duration());
        thread_->vacate();
    }

    Anchor anchor_;
    Thread* thread_;
    SiteTotals* site_ = nullptr;
    Ticks start_ = 0;
    Ticks end_ = 0;
    std::uint32_t depth_ = 0;
    bool is_event_ = false;
};

}  // namespace trace_run::preload

#pragma GCC visibility pop
