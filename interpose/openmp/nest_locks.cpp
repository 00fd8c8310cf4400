// Locks, critical sections and ordered blocks. An acquisition that is in the trace has its release
// there too.
#include <algorithm>

#include "interpose/openmp/nest_steps.hpp"
#include "preload/address_table.hpp"

namespace trace_run::openmp {
namespace {

// Only a lock's owner uses its entry. The numbers of folded acquisitions are skipped.
constinit preload::AddressTable<std::uint32_t> orders;

std::uint32_t next_order(const void* lock) {
    const auto key = reinterpret_cast<std::uintptr_t>(lock);
    std::uint32_t* order = key != 0 ? orders.find_or_add(key, 0) : nullptr;
    return order != nullptr ? ++*order : 0;
}

}  // namespace

void Nest::hold(Open& open, const void* lock, Ticks time) {
    if (!open.is_written || holding_count_ == holdings_.size()) return;
    const std::span held(holdings_.data(), holding_count_);
    const auto outer = std::ranges::find(held, lock, &Holding::lock);
    open.lock = lock;
    open.order = outer != held.end() ? outer->order : next_order(lock);
    if (open.order == 0) return;
    write_lock(open, time, true);
    holdings_[holding_count_++] = {lock, open.order};
}

void Nest::acquire(const void* lock) {
    Open* wait = top();
    if (excess_ != 0 || wait == nullptr || !journal::openmp::is_lock_wait(wait->kind)) return;
    const Ticks time = read_clock();
    if (thread_->waits_in_runtime) end_waiting(*wait, wait->kind, time);
    if (wait->kind >= Construct::set_lock) {
        const bool is_kept = is_worth_keeping(*wait, time) || !is_untouched(*wait);
        if (is_kept) hold(*wait, lock, time);
        return close_any(time, is_kept);
    }
    const bool is_critical = wait->kind == Construct::critical;
    if (is_critical && wait->is_written) {
        wait->lock = lock;
        wait->order = next_order(lock);
        wait->releases = wait->order != 0;
        if (wait->releases) write_lock(*wait, time, true);
    }
    begin(is_critical ? Construct::critical_body : Construct::ordered_body, wait->address, time);
}

void Nest::test(Construct kind, const void* address, const void* acquired_lock) {
    const Ticks time = read_clock();
    Open* open = begin(kind, address, time);
    if (open == nullptr) return;
    if (!open->may_fold && acquired_lock != nullptr) hold(*open, acquired_lock, time);
    close_any(time, !open->may_fold);
}

void Nest::unset(Construct kind, const void* address, const void* lock) {
    const Ticks time = read_clock();
    Open* open = begin(kind, address, time);
    if (open == nullptr) return;
    const std::span held(holdings_.data(), holding_count_);
    if (const auto found = std::ranges::find(held, lock, &Holding::lock); found != held.end()) {
        open->lock = lock;
        open->order = found->order;
        open->releases = true;
        *found = holdings_[--holding_count_];
    }
    close_any(time, !open->may_fold || open->releases);
}

}  // namespace trace_run::openmp
