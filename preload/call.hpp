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

// The calling thread if it is in no other call; otherwise look more closely.
[[gnu::always_inline]] inline Thread* idle_thread() {
    Thread* thread = local.usual;
    return thread != nullptr && (thread->busy | thread->state().depth) == 0 ? thread : nullptr;
}

// The same, if it records this API.
[[gnu::always_inline]] inline Thread* idle_thread(journal::Api api) {
    return (gate.apis & journal::bit(api)) != 0 ? idle_thread() : nullptr;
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

// An address in the stack frame of the function that this is put in line into. It tells nested
// calls from abandoned ones.
[[gnu::always_inline]] inline const void* own_frame() {
    return static_cast<const char*>(__builtin_dwarf_cfa()) - 2 * sizeof(void*);
}

// Runs `work` on a copy. An object whose address no other function gets can live in registers.
template <class Object, class Work>
[[gnu::always_inline]] inline void on_a_copy(Object& object, Work work) {
    Object copy = object;
    work(copy);
    object = copy;
}

class Call {
public:
    [[gnu::always_inline]] Call(const Function& function, const void* caller,
                                std::uint32_t object = 0, Caller who = Caller::anyone)
        : Call(this, function.api, function, caller, object, who) {}
    // The quickest form, for a wrapper that is all in line: `frame` is own_frame(), and `api` is
    // the function's. A poll that says so must be offered to ends_untimed if it finds nothing.
    [[gnu::always_inline]] Call(const void* frame, journal::Api api, const Function& function,
                                const void* caller, std::uint32_t object, Caller who,
                                bool is_poll = false)
        : thread_(idle_thread(api)),
          frame_(frame),
          function_(&function),
          caller_(caller),
          object_(object) {
        if (thread_ != nullptr) [[likely]] {
            thread_->occupy(frame);
            if (const SiteTotals* site = thread_->peek_site(function, caller, object)) [[likely]] {
                is_untimed_ = is_poll && thread_->poll_pace.may_skip();
                open(*thread_, *site, 0, frame, function.inside, is_untimed_);
                return;
            }
            thread_->vacate();
        }
        thread_ = nullptr;
        // In a pause, what MPI is asked to make and to send must still be followed.
        if (!may_trace(api) && !(api == journal::Api::mpi && is_paused())) return;
        const Admission admission = admit(frame, function, caller, object, who);
        thread_ = admission.thread;
        depth_ = admission.depth;
        object_ = admission.object;
    }
    // Takes up a call that was suspended, to end it.
    Call(Thread& thread, const Function& function, const void* caller, std::uint32_t depth,
         std::uintptr_t frame)
        : thread_(&thread), frame_(this), function_(&function), caller_(caller), depth_(depth) {
        std::uint64_t& known = thread.state().calls[depth].frame;
        if (known == frame) known = reinterpret_cast<std::uintptr_t>(frame_);
    }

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
        if (count < journal::max_awaited) [[likely]] {
            state.awaited[count++] = what;
        } else {
            count += count != UINT16_MAX;
        }
    }

    // In place of stop, for a poll that has found nothing. False if it must be stopped after all.
    [[gnu::always_inline]] bool ends_untimed() const {
        if (!is_untimed_) return false;
        Thread& thread = *thread_;
        thread.occupy(frame_);
        journal::ThreadState& state = thread.state();
        if (!is_outermost_and_alone(state, frame_)) return false;
        state.depth = 0;
        ++thread.slot->sites[state.calls[0].site].calls;
        state.polls.count += state.polls.count != 0 ? 1 : 0;
        thread.poll_pace.skip();
        thread.vacate();
        return true;
    }

    // The real function has returned. Says whether the call is an event.
    [[gnu::always_inline]] bool stop() {
        Thread& thread = *thread_;
        thread.occupy(frame_);
        end_ = now();
        if (is_untimed_) date_poll(thread, frame_, end_);
        const journal::OpenCall& open = thread.state().calls[0];
        const std::uint32_t site = open.site;
        const auto frame = reinterpret_cast<std::uintptr_t>(frame_);
        start_ = open.start;
        site_ = &thread.slot->sites[site];
        if (is_outermost_and_alone(thread.state(), frame_) &&
            is_usual(duration() < gate.long_call) &&
            is_usual(thread.stack_marks[site] == static_cast<std::uint32_t>(frame))) {
            is_plain_ = true;
            depth_ = 0;
        } else {
            on_a_copy(*this, [](Call& copy) { copy.stop_unusually(); });
        }
        is_event_ =
            (is_usual(end_ < gate.events_until) || is_event_after_all(*thread_, start_, end_)) &&
            is_usual(site_->described_in != SiteTotals::filtered);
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
        if (is_usual(is_event_)) thread_->write(detail);
    }

    // The same for a record of up to three numbers, which are mostly small.
    template <class Detail, class... Fields>
    [[gnu::always_inline]] void add_maybe_short(Fields... fields) const {
        if (is_event_ && thread_->has_room()) [[likely]]
            thread_->put_maybe_short<Detail>(fields...);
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
        const Ticks gap = start_ - thread.last_time;
        if (is_usual(is_event_) && is_usual(is_plain_) &&
            is_usual(thread.state().polls.count == 0) && thread.is_ready_for(*site_) &&
            is_usual((gap | duration()) < journal::short_number_limit)) {
            thread.last_time = end_;
            thread.put_short<journal::event::Call>(site_->index, gap, duration());
        } else if (is_event_ || is_announced()) {
            write_unusual(thread, depth_, start_, end_);
        } else {
            thread.unwritten_polls = {};
            thread.poll_pace.reset();
        }
        close();
    }

    // Ends it in the totals alone, if it was short. It must have no details then.
    [[gnu::always_inline]] void finish_or_fold() const { is_foldable() ? close() : finish(); }

    // The same however long it was.
    void fold() const { is_announced() ? finish() : close(); }

    // Now and then a stopped poll that found nothing is asked what it would wait for. `await` is
    // given the call.
    template <class Await>
    [[gnu::always_inline]] void await_now_and_then(Await await) const {
        constexpr std::uint64_t interval = 64;
        journal::ThreadState& state = thread_->state();
        if (state.polls.count % interval != 1 || !is_plain_) [[likely]]
            return;
        await(*this);
        state.polls.awaited = state.calls[0].awaited;
    }

    // Ends a poll that found nothing: it joins those before it in one event.
    [[gnu::always_inline]] void finish_empty_poll() const {
        journal::PollRun& run = thread_->state().polls;
        if (gate.every_call || (!is_plain_ && (depth_ != 0 || is_announced()))) [[unlikely]]
            return finish_or_fold();
        PollPace& pace = thread_->poll_pace;
        const Ticks untimed = pace.skipped_ticks(start_);
        site_->ticks += untimed;
        pace.review(end_);
        if (is_event_) [[likely]] {
            if (start_ - run.end <= gate.poll_gap) run.in_calls += untimed;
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
        pace.add(start_, end_);
        close();
    }

private:
    struct Admission {
        Thread* thread;
        std::uint32_t depth;
        std::uint32_t object;
    };

    // The thread is busy, and is so no longer afterwards.
    [[gnu::always_inline]] static void open(Thread& thread, const SiteTotals& site,
                                            std::uint32_t depth, const void* frame, Inside inside,
                                            bool is_untimed = false) {
        journal::ThreadState& state = thread.state();
        journal::OpenCall& call = state.calls[depth];
        call.frame = reinterpret_cast<std::uintptr_t>(frame);
        call.site = site.index;
        call.announced = 0;
        call.inside = static_cast<std::uint8_t>(inside);
        call.awaited = 0;
        call.start = is_untimed ? thread.poll_pace.last_end() : now();
        fence();
        state.depth = depth + 1;
        thread.vacate();
    }

    [[gnu::always_inline]] static bool is_outermost_and_alone(const journal::ThreadState& state,
                                                              const void* frame) {
        return is_usual(state.depth == 1) &&
               is_usual(state.calls[0].frame == reinterpret_cast<std::uintptr_t>(frame)) &&
               is_usual(state.calls[0].announced == 0);
    }
    // Gives a start to a poll that began untimed, and has found something.
    static void date_poll(Thread& thread, const void* frame, Ticks end);

    // Opens the call, if it counts.
    static Admission admit(const void* frame, const Function& function, const void* caller,
                           std::uint32_t object, Caller who);
    void stop_unusually();
    void reopen();
    static bool is_event_after_all(const Thread& thread, Ticks start, Ticks end);
    static void write_unusual(Thread& thread, std::uint32_t depth, Ticks start, Ticks end);

    // With a site that differs from the call's own only in its object.
    void share_path(SiteTotals& other) const;

    [[nodiscard]] bool is_announced() const {
        return !is_plain_ && thread_->state().calls[depth_].announced != 0;
    }

    [[gnu::always_inline]] void close() const {
        fence();
        thread_->state().depth = depth_;
        ++site_->calls;
        add_time(*site_, duration());
        thread_->vacate();
    }

    Thread* thread_;
    const void* frame_;
    const Function* function_;
    const void* caller_;
    std::uint32_t object_ = 0;
    std::uint32_t depth_ = 0;
    SiteTotals* site_ = nullptr;
    Ticks start_ = 0;
    Ticks end_ = 0;
    bool is_untimed_ = false;
    bool is_event_ = false;
    bool is_plain_ = false;  // it is in no other call, and nothing was recorded within it
};

}  // namespace trace_run::preload

#pragma GCC visibility pop
