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
#include "journal/parking.hpp"
#include "preload/call.hpp"
#include "preload/pause.hpp"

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

    [[nodiscard]] bool is_directly_in(Construct kind) {
        return top() != nullptr && top()->kind == kind;
    }

    // A runtime may not know a construct's address, and a body that ends in a jump gives that of
    // its caller. The region or task around the construct then stands for it.
    [[nodiscard]] const void* place_for(const void* address) const;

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
        return is_directly_in(Construct::taskloop) ? top()->address : nullptr;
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
    friend class Recording;

    static constexpr std::size_t capacity = 8192;
    static constexpr std::size_t most_levels = 32;
    static constexpr unsigned known_bits = 8;
    // So many of a site are events on each thread, however tiny.
    static constexpr std::uint64_t frequent_calls = 1000;

    // Where the stream stood before a construct's records, and after them.
    struct Mark {
        std::byte* from;
        std::byte* to;
        Ticks last_time;
        std::uint32_t chunk_number;
    };

    // A construct under one call path. What it lacks is `spare_`, so that nothing is ever null.
    struct Place {
        const void* address;
        std::uint64_t key;
        SiteTotals* site;
        SiteTotals* node;
    };

    struct KnownPath {
        std::uint64_t key;
        std::uint32_t node;  // plus one
        bool was_tiny;       // the primary thread's part of the last region, with the fork
        Ticks spent;         // under it, since the stack was taken
    };

    struct Flags {
        Construct kind;
        bool may_fold;
        bool is_written;
        bool is_missed;  // events were off when it was entered
        bool is_parked;  // a worker's last barrier
        bool is_workers;
        bool is_paused;  // it was entered in a pause, and counts nowhere
        bool has_tasks;  // a region in which some were created
        bool releases;   // its end releases `lock`
    };

    struct Open : Flags {
        SiteTotals* site;
        SiteTotals* totals;  // the same, unless it is paused
        SiteTotals* node;
        const void* address;
        Ticks start;
        Ticks booked_until;  // by the clock that stands still in pauses
        Ticks spent;
        Mark mark;
        Vote* vote;

        // The rest is only set for the constructs that use it.
        std::uint32_t ballot;
        std::uint32_t order;
        const void* lock;
        Open* outer;  // the region around a region, or the task around a task
        preload::Origin outer_origin;
        Team* team;
        Mark fork;
        KnownPath* path;
        std::uint32_t number;
        std::uint32_t size;
        std::uint32_t barriers;
        bool resumes_wait;  // a task that interrupts one
        Ticks working_since;
        TaskId id;
        const void* key;
        const void* resumes;

        // Plus one, or 0.
        [[nodiscard]] std::uint32_t path_number() const {
            return static_cast<std::uint16_t>(node->index + 1);
        }
    };

    struct Holding {
        const void* lock;
        std::uint32_t order;
    };

    static Ticks tiny() { return 2 * preload::gate.short_call; }
    static bool is_paused() { return preload::is_paused(); }
    static bool records_events(Ticks time) {
        return !is_paused() &&
               (time < preload::gate.events_until || preload::review_recording(time, time));
    }

    // Every step takes its time from here, so that `unpaused` holds for that time.
    [[gnu::always_inline]] Ticks read_clock() {
        const Ticks time = preload::now();
        paused_ = time - preload::unpaused(time);
        return time;
    }
    [[nodiscard]] Ticks unpaused(Ticks time) const { return time - paused_; }

    // The thread's table of sites may have started again.
    [[gnu::always_inline]] void follow_sites() {
        if (table_ != state_->totals_number) [[unlikely]]
            find_sites_again();
    }

    [[nodiscard]] Open* top() { return next_ != open_.data() ? next_ - 1 : nullptr; }
    [[nodiscard]] bool is_full() const { return next_ == &open_.back(); }

    // nest_steps.hpp: what every construct goes through. Most are given the construct's kind, so
    // that where it is a constant, little is left of them.
    Open* push(Construct kind, const void* address, Ticks time, std::uint32_t parent,
               bool is_workers = false);
    bool has_room(Open& open);
    void write_enter(Open& open, Construct kind, Ticks time);
    void show(Open& open, Construct kind, Ticks time);
    [[nodiscard]] bool is_untouched(const Open& open) const;
    Ticks book(Open& open, Ticks time);
    void begin_waiting(Open& open, Ticks time);
    void end_waiting(Open& open, Construct kind, Ticks time);
    void park(const Open& barrier);
    [[nodiscard]] static bool is_worth_keeping(const Open& open, Ticks time);
    void close(Construct kind, Ticks time, bool is_kept, bool is_done = true);
    std::uint32_t parent_for(const void* address);
    KnownPath& path_here(const void* address);

    // nest.cpp
    SiteTotals& find_site(Construct kind, const void* address, bool is_workers);
    void find_sites_again();
    void learn(Place& place, Construct kind, const void* address, std::uint32_t parent,
               bool is_workers);
    Open* begin(Construct kind, const void* address, Ticks time);
    void resume();
    void uncount(Open& open);
    void show_missed(Ticks time);
    bool make_room(Open& open);
    void write_lock(Open& open, Ticks time, bool is_acquired);
    void write_leave(Open& open, Ticks time, bool is_done);
    void close_any(Ticks time, bool is_kept);
    void close_down_to(const Open* survivor, Ticks time);

    // nest_teams.cpp
    void begin_region(Open& region, Team& team);
    void vote_on(Open& barrier, Vote& vote, std::uint32_t ballot, bool insists);
    void end_region(Ticks time, bool is_kept);
    bool fold_alone(Open& region, Ticks time);

    // nest_locks.cpp
    void hold(Open& open, const void* lock, Ticks time);

    // nest_tasks.cpp
    static journal::event::OmpTask record_of(TaskId id);

    // nest_paths.cpp
    void take_path(KnownPath& known, std::uint64_t key);
    void adopt_path(KnownPath& known, std::uint64_t key, const Team& team);
    SiteTotals& node_for(const SiteTotals& site, Construct kind, std::uint32_t parent);

    preload::Thread* thread_;
    journal::ThreadState* state_;  // the thread's, one load nearer
    std::byte* chunk_;
    Open* next_;
    Ticks paused_;          // all pauses up to the last reading of the clock
    std::uint32_t table_;   // the `totals_number` under which all sites and nodes here hold
    std::uint32_t excess_;  // open constructs for which there was no room
    Open* region_;
    Open* task_;
    std::uint32_t task_depth_;
    std::uint32_t generation_;
    std::uint32_t levels_;
    std::uint32_t holding_count_;
    Ticks paused_at_release_;  // the primary thread writes it, through the seat
    SiteTotals spare_;
    std::array<Holding, 8> holdings_;  // the locks whose acquisition is in the trace
    std::array<Team*, most_levels> teams_;
    std::array<Place, 1U << known_bits> places_;
    std::array<KnownPath, 1U << known_bits> known_paths_;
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
    [[gnu::always_inline]] Recording() : nest_(own_nest), thread_(preload::local.usual) {
        // After a fork, the thread has another object.
        if ((preload::gate.apis & journal::bit(journal::Api::openmp)) == 0 || nest_ == nullptr ||
            nest_->thread_ != thread_ || thread_->busy != 0 ||
            nest_->state_->depth != (thread_->waits_in_runtime ? 1 : 0)) [[unlikely]] {
            nest_ = look_closer(__builtin_dwarf_cfa());
            if (nest_ == nullptr) return;
            thread_ = nest_->thread_;
        }
        thread_->occupy(__builtin_dwarf_cfa());
        nest_->follow_sites();
    }
    [[gnu::always_inline]] ~Recording() {
        if (nest_ != nullptr) thread_->vacate();
    }
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;

    explicit operator bool() const { return nest_ != nullptr; }
    Nest* operator->() const { return nest_; }

private:
    static Nest* look_closer(const void* frame);

    static inline constinit thread_local Nest* own_nest __attribute__((tls_model("initial-exec"))) =
        nullptr;

    Nest* nest_;
    preload::Thread* thread_;
};

// A worker that has just been woken will soon read what the primary thread has left for it.
[[gnu::always_inline]] inline void expect_release() {
    if (const preload::Thread* thread = preload::local.usual)
        arch::prefetch_for_writing(&journal::openmp::parking_in(thread->state()));
}

// Calls one member of the thread's Nest, if it records. Otherwise the result is zero.
template <auto member, class... Arguments>
[[gnu::always_inline]] inline auto record(Arguments&&... arguments) {
    const Recording nest;
    using Result = decltype((nest.operator->()->*member)(arguments...));
    return nest ? (nest.operator->()->*member)(arguments...) : Result();
}

}  // namespace trace_run::openmp

#pragma GCC visibility pop
