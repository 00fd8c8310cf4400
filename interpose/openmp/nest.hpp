// The OpenMP constructs that one thread is in, whichever runtime tells of them.
//
// They are not among the thread's open calls, so that what the program calls within them takes the
// wrappers' quick ways. Only a wait is an open call too: that hides what the runtime calls
// meanwhile, and explains a hang.
//
// A construct's record is written when it is entered, so a crash leaves it in the trace. If it
// turns out tiny and frequent, and nothing has been written since, the record is taken back.
#pragma once

#include "interpose/openmp/team.hpp"
#include "preload/call.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::openmp {

using journal::SiteTotals;
using journal::openmp::Construct;
using preload::Ticks;

// All that the thread which runs a task needs to know of it. Never 0.
using TaskId = std::uint64_t;

// Lives in zeroed pages, and is reused with its Thread. Use it only through Recording.
class Nest {
public:
    // For a thread that is new.
    void reset(preload::Thread& thread);

    // Constructs other than those below. Both put up with what a runtime does not report: `leave`
    // also ends what is open inside, and does nothing if the construct is not open.
    void enter(Construct kind, const void* address);
    void leave(Construct kind);
    // One that takes no time worth measuring.
    void pass(Construct kind, const void* address);
    // The innermost construct was entered by mistake.
    void withdraw(Construct kind);
    // Ends the loop, sections or single. Returns its address, or null if none is open.
    const void* end_shared_work();
    // `address` may be null for an implicit barrier.
    void enter_barrier(Construct kind, const void* address);
    // On the primary thread, the end of a region's last barrier is the region's end.
    void leave_barrier();
    // A runtime need not report the end of the chosen thread's block. It then lasts until the next
    // construct that cannot lie within it.
    void begin_single(const void* address, bool is_chosen);

    // Parallel regions (nest_teams.cpp). The primary thread calls fork, begin_share, arrive and
    // join, and the workers the middle two. `stack` is an address in the runtime's frames.

    // Null if the region cannot be recorded.
    Team* fork(const void* address, std::uint32_t requested, preload::Extent runtime_code);
    void begin_share(Team& team, std::uint32_t number, std::uint32_t size, const void* stack);
    void arrive(const Team& team);
    void join(Team& team);
    // Ends the region at which a worker is parked, if there is one.
    void settle();
    // Of the innermost region.
    [[nodiscard]] Team* team() const { return region_ != nullptr ? region_->team : nullptr; }

    // Tasks (nest_tasks.cpp). `key` stands for the task, and `resumes` for the one that it
    // interrupts.

    TaskId create_task(const void* address);
    // The same for each of the tasks that a runtime makes unseen, of a taskloop.
    static TaskId unseen_task(const void* address);
    // The address of the taskloop that is making its tasks, or null.
    [[nodiscard]] const void* taskloop() {
        return top() != nullptr && top()->kind == Construct::taskloop ? top()->address : nullptr;
    }
    // Returns the id under which the task would go on after being put aside.
    TaskId begin_task(TaskId id, const void* key, const void* resumes, const void* stack);
    void end_task(const void* key, bool is_done);
    [[nodiscard]] bool would_resume(const void* key, const void* other) const {
        return task_ != nullptr && task_->key == key && task_->resumes == other;
    }

    // Locks, critical and ordered (nest_locks.cpp). The wait begins with `enter`.

    void acquire(const void* lock);
    void test(Construct kind, const void* address, const void* acquired_lock);
    void unset(Construct kind, const void* address, const void* lock);

private:
    static constexpr std::size_t capacity = 8192;
    static constexpr std::size_t most_levels = 32;
    static constexpr unsigned known_path_bits = 7;
    // So many of a site are events on each thread, however tiny.
    static constexpr std::uint64_t frequent_calls = 1000;

    // Where the stream stood before a construct's records, and after them.
    struct Mark {
        std::byte* from;
        std::byte* to;
        Ticks last_time;
        std::uint32_t chunk_number;
    };

    struct KnownPath {
        std::uint64_t key;
        std::uint32_t table;
        std::uint32_t node;  // plus one
        Ticks spent;         // under it, since the stack was taken
    };

    struct Open {
        Construct kind;
        bool is_counted;
        bool may_fold;
        bool is_written;
        bool is_missed;      // events were off when it was entered
        bool is_parked;      // a worker's last barrier
        bool resumes_wait;   // a task that interrupts one
        std::uint16_t site;  // this and the nodes hold under `table`
        std::uint16_t node;  // plus one, as is its parent
        std::uint16_t parent;
        std::uint32_t table;
        std::uint32_t object;
        std::uint32_t order;  // of the acquisition that its end releases, or 0
        const void* address;
        Ticks start;
        Ticks booked_until;
        Ticks spent;
        Mark mark;
        Vote* vote;

        // The rest is only set for the constructs that use it.
        std::uint32_t ballot;
        const void* lock;
        Open* outer;  // the region around a region, or the task around a task
        preload::Origin outer_origin;
        Team* team;
        KnownPath* path;
        std::uint32_t number;
        std::uint32_t size;
        std::uint32_t barriers;
        Ticks working_since;
        TaskId id;
        const void* key;
        const void* resumes;
    };

    struct Holding {
        const void* lock;
        std::uint32_t order;
    };

    static Ticks tiny() { return 2 * preload::gate.short_call; }
    static bool records_events(Ticks time) {
        return (preload::gate.apis & journal::bit(journal::Api::openmp)) != 0 &&
               (time < preload::gate.events_until || preload::review_recording(time, time));
    }

    [[nodiscard]] Open* top() { return depth_ != 0 ? &open_[depth_ - 1] : nullptr; }
    [[nodiscard]] std::uint32_t table() const { return thread_->state().totals_number; }

    // nest.cpp
    SiteTotals* find_site(Construct kind, const void* address, std::uint32_t object);
    SiteTotals& site_of(Open& open);
    Open* push(Construct kind, const void* address, Ticks time, std::uint32_t parent,
               std::uint32_t object = 0);
    Open* begin(Construct kind, const void* address, Ticks time);
    void show(Open& open, Ticks time);
    void show_missed(Ticks time);
    bool make_room(Open& open);
    void write_enter(Open& open, Ticks time);
    void write_lock(Open& open, Ticks time, bool is_acquired);
    [[nodiscard]] bool is_untouched(const Open& open) const;
    void book(Open& open, Ticks time);
    void begin_waiting(Open& open, Ticks time);
    void end_waiting(Open& open, Ticks time);
    [[nodiscard]] bool is_worth_keeping(const Open& open, Ticks time) const;
    void close(Ticks time, bool is_kept, bool is_done = true);
    void close_down_to(const Open* survivor, Ticks time);

    // nest_teams.cpp
    void begin_region(Open& region, Team& team);
    void vote_on(Open& barrier, Vote& vote, std::uint32_t ballot, bool insists);
    void park(const Open& barrier);
    void end_region(Ticks time, bool is_kept);

    // nest_locks.cpp
    void hold(Open& open, const void* lock, Ticks time);

    // nest_tasks.cpp
    static journal::event::OmpTask record_of(TaskId id);

    // nest_paths.cpp. All return a node plus one, or 0, and may move the sites.
    std::uint32_t parent_for(const void* address);
    KnownPath& path_here(const void* address);
    std::uint32_t adopt_path(const Team& team);
    std::uint32_t node_for(const SiteTotals& site, Construct kind, std::uint32_t parent);

    preload::Thread* thread_;
    std::uint32_t depth_;
    std::uint32_t excess_;  // open constructs for which there was no room
    Open* region_;
    Open* task_;
    std::uint32_t task_depth_;
    std::uint32_t generation_;
    std::uint32_t levels_;
    std::uint32_t holding_count_;
    std::array<Holding, 8> holdings_;  // the locks whose acquisition is in the trace
    std::array<Team*, most_levels> teams_;
    std::array<KnownPath, 1U << known_path_bits> known_paths_;
    std::array<Open, capacity> open_;
};

// Whether OpenMP is recorded, or will be again after a pause; or whether that is not settled yet.
[[gnu::always_inline]] inline bool is_wanted() {
    return preload::may_trace(journal::Api::openmp) ||
           (preload::is_paused() &&
            (preload::gate.chosen & journal::bit(journal::Api::openmp)) != 0);
}

// The calling thread's Nest, for as long as the tracer works on it. Nothing outside the tracer may
// be called meanwhile.
class Recording {
public:
    [[gnu::always_inline]] Recording() {
        preload::Thread* thread = preload::local.usual;
        if ((preload::gate.apis & journal::bit(journal::Api::openmp)) == 0 || thread == nullptr ||
            thread->busy != 0 || thread->openmp == nullptr ||
            thread->state().depth != (thread->waits_in_runtime ? 1 : 0)) [[unlikely]] {
            thread = look_closer(this);
            if (thread == nullptr) return;
        }
        thread_ = thread;
        thread->occupy(this);
    }
    [[gnu::always_inline]] ~Recording() {
        if (thread_ != nullptr) thread_->vacate();
    }
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;

    explicit operator bool() const { return thread_ != nullptr; }
    Nest* operator->() const { return static_cast<Nest*>(thread_->openmp); }

private:
    static preload::Thread* look_closer(const void* frame);

    preload::Thread* thread_ = nullptr;
};

// Calls one member of the thread's Nest, if it records. Otherwise the result is zero.
template <auto member, class... Arguments>
[[gnu::always_inline]] inline auto record(Arguments&&... arguments) {
    const Recording nest;
    using Result = decltype((nest.operator->()->*member)(arguments...));
    return nest ? (nest.operator->()->*member)(arguments...) : Result();
}

}  // namespace trace_run::openmp

#pragma GCC visibility pop
