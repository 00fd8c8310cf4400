// Entering and leaving a construct: its totals, its records, and taking those back.
#include "interpose/openmp/nest.hpp"

#include <utility>

#include "preload/clock.hpp"
#include "preload/hooks.hpp"
#include "preload/threads.hpp"

namespace trace_run::openmp {
namespace {

namespace event = journal::event;
using journal::openmp::is_lock_wait;
using journal::openmp::is_wait;
using preload::gate;
using preload::Thread;

constexpr auto functions = [] {
    std::array<preload::Function, journal::openmp::names.size()> all{};
    for (std::size_t index = 0; index < all.size(); ++index) {
        const auto kind = static_cast<Construct>(index);
        all[index] = {journal::openmp::names[index].data(), journal::Api::openmp,
                      is_lock_wait(kind) ? journal::Role::lock
                      : is_wait(kind)    ? journal::Role::barrier
                                         : journal::Role::function};
    }
    return all;
}();

const preload::Function& function_of(Construct kind) {
    return functions[static_cast<std::size_t>(kind)];
}

bool is_shared_work(Construct kind) {
    return kind >= Construct::loop && kind <= Construct::workshare;
}

TRACE_RUN_HOOKS nest_hooks{
    .thread_began =
        [](Thread& thread) {
            if (thread.openmp != nullptr) static_cast<Nest*>(thread.openmp)->reset(thread);
        },
    .thread_leaving =
        [] {
            const Thread* thread = preload::local.thread;
            if (thread != nullptr && thread->waits_in_runtime) record<&Nest::settle>();
        },
};

}  // namespace

Thread* Recording::look_closer(const void* frame) {
    Thread* thread = is_wanted() ? preload::current_thread(frame) : nullptr;
    // OpenMP is not for signal handlers.
    if (thread == nullptr || thread != preload::local.thread || !is_wanted()) return nullptr;
    if (thread->openmp == nullptr) {
        Nest* nest = preload::map_array<Nest>(1);
        if (nest == nullptr) return nullptr;
        nest->reset(*thread);
        thread->openmp = nest;
    }
    return thread;
}

void Nest::reset(Thread& thread) {
    thread_ = &thread;
    thread.origin = {};
    thread.waits_in_runtime = false;
    depth_ = excess_ = task_depth_ = levels_ = holding_count_ = 0;
    region_ = task_ = nullptr;
    known_paths_ = {};
}

[[gnu::always_inline]] inline SiteTotals* Nest::find_site(Construct kind, const void* address,
                                                          std::uint32_t object) {
    const preload::Function& function = function_of(kind);
    if (SiteTotals* site = thread_->peek_site(function, address, object)) [[likely]]
        return site;
    const auto number = reinterpret_cast<std::uintptr_t>(address);
    if (SiteTotals* site = thread_->entry_for(Thread::key_of(function), number, object))
        return site;
    // With room for its node, so that adding that moves nothing.
    if (!thread_->make_room_for_sites(2)) return nullptr;
    return &thread_->add_site(function, number, object, preload::module_id(address));
}

SiteTotals& Nest::site_of(Open& open) {
    if (open.table != table()) [[unlikely]] {
        static constinit SiteTotals nowhere{.described_in = SiteTotals::filtered};
        open.node = open.parent = 0;
        const SiteTotals* site = find_site(open.kind, open.address, open.object);
        if (site == nullptr) return nowhere;
        open.site = site->index;
        open.table = table();
    }
    return thread_->slot->sites[open.site];
}

// It is counted at once, so that the counts are exact whenever the process ends.
Nest::Open* Nest::push(Construct kind, const void* address, Ticks time, std::uint32_t parent,
                       std::uint32_t object) {
    const std::uint32_t parents_table = table();
    SiteTotals* site = find_site(kind, address, object);
    if (site == nullptr) return nullptr;
    const bool is_counted = (gate.apis & journal::bit(journal::Api::openmp)) != 0;
    site->calls += is_counted ? 1 : 0;
    site->timed_calls += is_counted ? 1 : 0;
    if (depth_ + 1 >= capacity) [[unlikely]]
        return nullptr;
    Open& open = open_[depth_++];
    open.kind = kind;
    open.is_counted = is_counted;
    open.may_fold = site->calls > frequent_calls && !gate.every_call;
    open.is_written = open.is_missed = open.is_parked = false;
    open.site = site->index;
    open.table = table();
    open.parent = static_cast<std::uint16_t>(open.table == parents_table ? parent : 0);
    open.node = static_cast<std::uint16_t>(node_for(*site, kind, open.parent));
    if (open.node != 0 && is_counted) ++thread_->slot->sites[open.node - 1].calls;
    open.object = object;
    open.order = 0;
    open.address = address;
    open.start = open.booked_until = time;
    open.spent = 0;
    open.vote = nullptr;
    return &open;
}

// For one of its records. The descriptions that this writes are never taken back.
bool Nest::make_room(Open& open) {
    Thread& thread = *thread_;
    const journal::ThreadState& state = thread.state();
    if (state.polls.count != 0 || state.depth != 0) [[unlikely]]
        thread.catch_up(state.depth);
    SiteTotals& site = site_of(open);
    // Again, if a new chunk has begun on the way.
    for (int attempt = 0; attempt < 3; ++attempt) {
        if (!thread.has_room(site)) return false;
        if (open.node == 0) return true;
        SiteTotals& node = thread.slot->sites[open.node - 1];
        if (node.described_in == state.chunk_number + 1) [[likely]]
            return true;
        thread.describe_path(node);
    }
    return false;
}

void Nest::write_enter(Open& open, Ticks time) {
    if (!make_room(open)) return;
    Thread& thread = *thread_;
    open.mark = {thread.cursor, nullptr, thread.last_time, thread.state().chunk_number};
    if (open.kind == Construct::parallel) {
        const Team& team = *open.team;
        thread.put(event::OmpTeam{team.primary_stream, team.pool(), team.epoch_for(open.size),
                                  open.size, open.number});
    } else if (open.kind == Construct::task || open.kind == Construct::task_creation) {
        thread.put(record_of(open.id));
    }
    thread.put(event::OmpEnter{open.site, open.node, thread.advance_to(time)});
    open.mark.to = thread.cursor;
    open.is_written = true;
}

// Events have come on within these constructs, which then begin for the trace.
void Nest::show_missed(Ticks time) {
    std::uint32_t first = depth_ - 1;
    while (first != 0 && open_[first - 1].is_missed) --first;
    for (Open& open : std::span(open_).subspan(first, depth_ - 1 - first)) {
        open.is_missed = open.may_fold = false;
        write_enter(open, time);
        open.mark.to = nullptr;
    }
}

void Nest::show(Open& open, Ticks time) {
    if (!records_events(time)) {
        open.is_missed = true;
        return;
    }
    if (depth_ > 1 && open_[depth_ - 2].is_missed) [[unlikely]]
        show_missed(time);
    write_enter(open, time);
}

void Nest::write_lock(Open& open, Ticks time, bool is_acquired) {
    const bool was_untouched = is_untouched(open);
    if (!open.is_written || !thread_->has_room()) return;
    thread_->put(event::OmpLock{thread_->advance_to(time),
                                reinterpret_cast<std::uintptr_t>(open.lock), open.order,
                                is_acquired});
    if (was_untouched) open.mark.to = thread_->cursor;
}

// Whether the stream has nothing after the construct's own records.
bool Nest::is_untouched(const Open& open) const {
    const journal::ThreadState& state = thread_->state();
    return !open.is_written || (thread_->cursor == open.mark.to && state.polls.count == 0 &&
                                state.chunk_number == open.mark.chunk_number);
}

void Nest::book(Open& open, Ticks time) {
    const Ticks ticks = time - std::min(time, std::exchange(open.booked_until, time));
    open.spent += ticks;
    if (open.is_counted) site_of(open).ticks += ticks;
}

void Nest::begin_waiting(Open& open, Ticks time) {
    journal::ThreadState& state = thread_->state();
    open.booked_until = time;
    if (open.is_parked) park(open);
    if (state.depth == journal::max_open_calls) return;
    // Announced, because its own records stand for it.
    state.calls[state.depth] = {
        .start = time,
        .frame = open.is_parked ? journal::openmp::parked_frame : journal::openmp::waiting_frame,
        .site = site_of(open).index,
        .announced = 1,
        .inside = static_cast<std::uint8_t>(preload::Inside::program)};
    preload::fence();
    ++state.depth;
    thread_->waits_in_runtime = true;
}

void Nest::end_waiting(Open& open, Ticks time) {
    journal::ThreadState& state = thread_->state();
    thread_->waits_in_runtime = false;
    if (state.depth != 0 && journal::openmp::is_waiting_frame(state.calls[state.depth - 1].frame))
        --state.depth;
    const Ticks before = open.spent;
    book(open, time);
    if (!open.is_counted) return;
    const Ticks waited = open.spent - before;
    if (open.node != 0) thread_->slot->sites[open.node - 1].ticks += waited;
    if (!is_lock_wait(open.kind)) {
        if (region_ == nullptr) return;
        book(*region_, time);
        site_of(*region_).bytes_out += waited;
    } else if (waited >= std::max(gate.short_call, preload::ticks_in(1000))) {
        SiteTotals& site = site_of(open);
        site.bytes_out += waited;
        ++site.bytes_in;
    }
}

bool Nest::is_worth_keeping(const Open& open, Ticks time) const {
    if (open.vote != nullptr) return *open.vote == open.ballot;
    return !open.may_fold || time - open.start >= tiny();
}

// Ends the innermost construct.
void Nest::close(Ticks time, bool is_kept, bool is_done) {
    Open& open = open_[depth_ - 1];
    Thread& thread = *thread_;
    if (!is_wait(open.kind)) {
        book(open, time);
    } else if (thread.waits_in_runtime) {
        end_waiting(open, time);
    }
    is_kept = is_kept || !is_untouched(open);
    if (open.is_counted) {
        SiteTotals& site = site_of(open);
        site.min_ticks = std::min(site.min_ticks, open.spent);
        site.max_ticks = std::max(site.max_ticks, open.spent);
        site.events += is_kept && is_done ? 1 : 0;
    }
    if (open.is_written && is_kept) {
        thread.end_poll_run();
        if (open.order != 0) write_lock(open, time, false);
        if (thread.has_room()) thread.put(event::OmpLeave{thread.advance_to(time), is_done});
    } else if (open.is_written) {
        thread.cursor = open.mark.from;
        thread.last_time = open.mark.last_time;
        std::atomic_ref(thread.state().chunk_bytes)
            .store(static_cast<std::uint32_t>(thread.cursor - thread.slot->chunk.data()),
                   std::memory_order_release);
    }
    --depth_;
    if (open.kind != Construct::parallel && open.kind != Construct::task) return;
    thread.origin = open.outer_origin;
    if (open.outer != nullptr) open.outer->booked_until = time;
    (open.kind == Construct::task ? task_ : region_) = open.outer;
    task_depth_ -= open.kind == Construct::task ? 1 : 0;
}

void Nest::close_down_to(const Open* survivor, Ticks time) {
    while (top() != survivor) close(time, is_worth_keeping(*top(), time));
}

Nest::Open* Nest::begin(Construct kind, const void* address, Ticks time) {
    // A thread that waits can begin nothing but a task: the runtime has not told of the wait's end.
    if (thread_->waits_in_runtime) [[unlikely]] {
        top()->is_parked ? settle() : close(time, true);
    }
    Open* open = push(kind, address, time, parent_for(address));
    if (open != nullptr && kind != Construct::task_creation) show(*open, time);
    return open;
}

void Nest::enter(Construct kind, const void* address) {
    if (is_shared_work(kind) && kind != Construct::single_body) end_shared_work();
    const Ticks time = preload::now();
    Open* open = begin(kind, address, time);
    if (open == nullptr) {
        excess_ += is_shared_work(kind) ? 0 : 1;
    } else if (is_wait(kind)) {
        begin_waiting(*open, time);
    }
}

void Nest::leave(Construct kind) {
    if (excess_ != 0 && !is_shared_work(kind)) [[unlikely]] {
        --excess_;
        return;
    }
    for (std::uint32_t level = depth_; level-- > 0;) {
        const Open& open = open_[level];
        if (&open == region_ || &open == task_) return;
        if (open.kind != kind) continue;
        return close_down_to(level != 0 ? &open_[level - 1] : nullptr, preload::now());
    }
}

void Nest::pass(Construct kind, const void* address) {
    if (is_shared_work(kind)) end_shared_work();
    const Ticks time = preload::now();
    if (const Open* open = begin(kind, address, time)) close(time, !open->may_fold);
}

void Nest::begin_single(const void* address, bool is_chosen) {
    if (!is_chosen) return pass(Construct::single, address);
    enter(Construct::single, address);
    enter(Construct::single_body, address);
}

void Nest::withdraw(Construct kind) {
    Open* open = top();
    if (open == nullptr || open->kind != kind) return;
    if (open->vote != nullptr) --region_->barriers;
    if (std::exchange(open->is_counted, false)) {
        SiteTotals& site = site_of(*open);
        site.calls -= site.calls != 0 ? 1 : 0;
        site.timed_calls = site.calls;
        if (open->node != 0) --thread_->slot->sites[open->node - 1].calls;
    }
    close(open->start, false);
}

const void* Nest::end_shared_work() {
    const Open* open = top();
    if (open == nullptr || !is_shared_work(open->kind)) return nullptr;
    const Ticks time = preload::now();
    const void* address = open->address;
    for (; open != nullptr && is_shared_work(open->kind); open = top())
        close(time, is_worth_keeping(*open, time));
    return address;
}

}  // namespace trace_run::openmp
