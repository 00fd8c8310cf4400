// The constructs that need nothing of their own, and the slow ways of all.
#include "interpose/openmp/nest_steps.hpp"
#include "preload/hooks.hpp"
#include "preload/threads.hpp"
#include "unwind/sampler/paths.hpp"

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

Nest* Recording::look_closer(const void* frame) {
    Thread* thread = is_wanted() ? preload::current_thread(frame) : nullptr;
    // OpenMP is not for signal handlers.
    if (thread == nullptr || thread != preload::local.thread || !is_wanted()) return nullptr;
    if (thread->openmp == nullptr) {
        Nest* nest = preload::map_array<Nest>(1);
        if (nest == nullptr) return nullptr;
        nest->reset(*thread);
        thread->openmp = nest;
    }
    return own_nest = static_cast<Nest*>(thread->openmp);
}

void Nest::reset(Thread& thread) {
    thread_ = &thread;
    state_ = &thread.state();
    chunk_ = thread.slot->chunk.data();
    thread.origin = {};
    thread.waits_in_runtime = false;
    next_ = open_.data();
    excess_ = task_depth_ = levels_ = holding_count_ = 0;
    paused_ = paused_at_release_ = 0;
    region_ = task_ = nullptr;
    spare_ = {.index = UINT16_MAX, .described_in = SiteTotals::filtered};
    find_sites_again();
}

// Adding a site may move the others.
SiteTotals& Nest::find_site(Construct kind, const void* address, bool is_workers) {
    const preload::Function& function = function_of(kind);
    const auto number = reinterpret_cast<std::uintptr_t>(address);
    const std::uint32_t object = is_workers ? journal::openmp::as_worker : 0;
    if (SiteTotals* site = thread_->entry_for(Thread::key_of(function), number, object))
        return *site;
    if (!thread_->make_room_for_sites(1)) return spare_;
    return thread_->add_site(function, number, object, preload::module_id(address));
}

// The constructs that are open lose their call paths.
void Nest::find_sites_again() {
    places_ = {};
    known_paths_ = {};
    thread_->origin.node = 0;
    const std::span open(open_.data(), next_);
    const bool has_room = thread_->make_room_for_sites(static_cast<std::uint32_t>(open.size()));
    table_ = state_->totals_number;
    for (Open& each : open) {
        each.site = has_room ? &find_site(each.kind, each.address, each.is_workers) : &spare_;
        each.totals = each.is_paused ? &spare_ : each.site;
        each.node = &spare_;
        each.outer_origin.node = 0;
    }
}

void Nest::learn(Place& place, Construct kind, const void* address, std::uint32_t parent,
                 bool is_workers) {
    const std::uint32_t table = table_;
    const bool has_room = thread_->make_room_for_sites(2);
    follow_sites();
    SiteTotals& site = has_room ? find_site(kind, address, is_workers) : spare_;
    const bool has_path = &site != &spare_ && parent != 0 && table == table_;
    place = {address, 0, &site, has_path ? &node_for(site, kind, parent) : &spare_};
}

// For one of its records. The descriptions that this writes are never taken back.
bool Nest::make_room(Open& open) {
    Thread& thread = *thread_;
    const journal::ThreadState& state = *state_;
    thread.catch_up(state.depth);
    // Again, if a new chunk has begun on the way.
    for (int attempt = 0; attempt < 3; ++attempt) {
        if (!thread.has_room(*open.site)) return false;
        if (open.node == &spare_ || open.node->described_in == state.chunk_number + 1) return true;
        thread.describe_path(*open.node);
    }
    return false;
}

// Events have come on within these constructs, which then begin for the trace.
void Nest::show_missed(Ticks time) {
    Open* first = top();
    while (first != open_.data() && first[-1].is_missed) --first;
    for (Open& open : std::span(first, top())) {
        open.is_missed = open.may_fold = false;
        write_enter(open, open.kind, time);
        open.mark.to = nullptr;
    }
}

void Nest::write_lock(Open& open, Ticks time, bool is_acquired) {
    const bool was_untouched = is_untouched(open);
    if (!open.is_written || !thread_->has_room()) return;
    thread_->put(event::OmpLock{thread_->advance_to(time),
                                reinterpret_cast<std::uintptr_t>(open.lock), open.order,
                                is_acquired});
    if (was_untouched) open.mark.to = thread_->cursor;
}

void Nest::write_leave(Open& open, Ticks time, bool is_done) {
    Thread& thread = *thread_;
    thread.end_poll_run();
    if (open.releases) write_lock(open, time, false);
    if (thread.has_room()) thread.put(event::OmpLeave{thread.advance_to(time), is_done});
}

void Nest::close_any(Ticks time, bool is_kept) { close(top()->kind, time, is_kept); }

void Nest::close_down_to(const Open* survivor, Ticks time) {
    while (top() != survivor) close_any(time, is_worth_keeping(*top(), time));
}

void Nest::uncount(Open& open) {
    SiteTotals& totals = *open.totals;
    totals.timed_calls = totals.calls -= totals.calls != 0 ? 1 : 0;
    open.node->calls -= open.is_paused ? 0 : 1;
}

// What was entered in a pause counts from its end.
void Nest::resume() {
    for (Open& open : std::span(open_.data(), next_)) {
        if (!std::exchange(open.is_paused, false)) continue;
        open.totals = open.site;
        open.totals->timed_calls = ++open.totals->calls;
        ++open.node->calls;
        open.spent = 0;
    }
}

const void* Nest::place_for(const void* address) const {
    const bool is_programs = address != nullptr && !thread_->runtime.contains(address) &&
                             !unwind::is_tracer_code(reinterpret_cast<std::uintptr_t>(address));
    const Open* body = std::max(region_, task_, std::less());
    return is_programs || body == nullptr ? address : body->address;
}

Nest::Open* Nest::begin(Construct kind, const void* address, Ticks time) {
    // A thread that waits can begin nothing but a task: the runtime has not told of the wait's end.
    if (thread_->waits_in_runtime) [[unlikely]] {
        top()->is_parked ? settle() : close_any(time, true);
    }
    if (top() != nullptr && top()->is_paused && !is_paused()) [[unlikely]]
        resume();
    if ((kind == Construct::task_creation || kind == Construct::taskloop) && region_ != nullptr)
        region_->has_tasks = true;
    address = place_for(address);
    Open* open = push(kind, address, time, parent_for(address));
    if (open != nullptr && kind != Construct::task_creation) show(*open, kind, time);
    return open;
}

void Nest::enter(Construct kind, const void* address) {
    if (is_shared_work(kind) && kind != Construct::single_body) end_shared_work();
    const Ticks time = read_clock();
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
    for (const Open* open = top(); open != nullptr && open != region_ && open != task_;) {
        const bool is_wanted = open->kind == kind;
        open = open != open_.data() ? open - 1 : nullptr;
        if (is_wanted) return close_down_to(open, read_clock());
    }
}

void Nest::pass(Construct kind, const void* address) {
    if (is_shared_work(kind)) end_shared_work();
    const Ticks time = read_clock();
    if (const Open* open = begin(kind, address, time)) close_any(time, !open->may_fold);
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
    uncount(*open);
    close_any(open->start, false);
}

const void* Nest::end_shared_work() {
    const Open* open = top();
    if (open == nullptr || !is_shared_work(open->kind)) return nullptr;
    const Ticks time = read_clock();
    const void* address = open->address;
    for (; open != nullptr && is_shared_work(open->kind); open = top())
        close_any(time, is_worth_keeping(*open, time));
    return address;
}

}  // namespace trace_run::openmp
