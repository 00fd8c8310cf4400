// Explicit tasks.
#include <bit>

#include "interpose/openmp/nest_steps.hpp"

namespace trace_run::openmp {
namespace {

constexpr unsigned place_bits = 14;

struct Task {
    std::uint64_t generation : 32;  // 0 if the trace does not show its creation
    std::uint64_t place : place_bits;
    std::uint64_t creator : 16;
    std::uint64_t has_begun : 1;
    std::uint64_t is_task : 1;
};

// The task constructs of the process, so that an id needs few bits for its own. Entry 0 stands for
// those that found no room.
constinit std::array<std::atomic<const void*>, 1U << place_bits> addresses{};
// Whether the last task of each was tiny. Only then is the creation of the next one folded.
constinit std::array<preload::Relaxed<bool>, 1U << place_bits> was_tiny{};

// Each further level of a recursion would double the calling contexts that the trace must define.
constexpr std::uint32_t deepest_frequent_task = 10;

std::size_t place_of(const void* address) {
    constexpr std::size_t most_tries = 64;
    const std::size_t home = preload::spread(reinterpret_cast<std::uintptr_t>(address), place_bits);
    for (std::size_t step = 0; step < most_tries; ++step) {
        const std::size_t place = (home + step) % addresses.size();
        if (place == 0) continue;
        const void* found = addresses[place].load(std::memory_order_relaxed);
        if (found == nullptr && addresses[place].compare_exchange_strong(found, address))
            return place;
        if (found == address) return place;
    }
    return 0;
}

}  // namespace

journal::event::OmpTask Nest::record_of(TaskId id) {
    const auto task = std::bit_cast<Task>(id);
    return {static_cast<std::uint32_t>(task.creator), static_cast<std::uint32_t>(task.generation)};
}

TaskId Nest::unseen_task(const void* address) {
    return std::bit_cast<TaskId>(Task{.place = place_of(address), .is_task = 1});
}

TaskId Nest::create_task(const void* address) {
    auto task = std::bit_cast<Task>(unseen_task(address));
    Open* creation = begin(Construct::task_creation, address, 0);
    if (creation == nullptr) return std::bit_cast<TaskId>(task);
    const bool is_kept =
        !creation->may_fold || (!was_tiny[task.place] && task_depth_ < deepest_frequent_task);
    if (is_kept) {
        // The upper half of the numbers is for the tasks whose creation was folded.
        generation_ = generation_ % INT32_MAX + 1;
        task.generation = generation_;
        task.creator = region_ != nullptr ? region_->number : 0;
        creation->id = std::bit_cast<TaskId>(task);
        creation->start = read_clock();
        creation->booked_until = unpaused(creation->start);
        show(*creation, Construct::task_creation, creation->start);
        if (!creation->is_written) task.generation = 0;
    }
    close(Construct::task_creation, creation->start, is_kept);
    return std::bit_cast<TaskId>(task);
}

TaskId Nest::begin_task(TaskId id, const void* key, const void* resumes, const void* stack) {
    auto task = std::bit_cast<Task>(id);
    const Ticks time = read_clock();
    const void* address = addresses[task.place].load(std::memory_order_relaxed);
    // All tasks of a region are its children, whichever task or wait they interrupt.
    const Open* host = region_ != nullptr ? region_ : task_;
    const std::uint32_t parent = host == nullptr || host->node == &spare_ ? path_here(address).node
                                 : host == region_                        ? host->path_number()
                                                                          : host->node->object;
    Open* waiting = thread_->waits_in_runtime ? top() : nullptr;
    if (waiting != nullptr && !is_full()) end_waiting(*waiting, Construct::taskwait, time);
    Open* open = push(Construct::task, address, time, parent);
    if (open == nullptr) return id;
    if (task.has_begun != 0) uncount(*open);
    // A task's time is without that of the tasks within it.
    if (task_ != nullptr) book(*task_, time);
    open->outer = std::exchange(task_, open);
    open->outer_origin = std::exchange(
        thread_->origin, {reinterpret_cast<std::uintptr_t>(stack), open->path_number(), table_});
    open->resumes_wait = waiting != nullptr;
    open->id = id;
    open->key = key;
    open->resumes = resumes;
    open->may_fold = open->may_fold && task.generation == 0;
    if (++task_depth_ <= deepest_frequent_task || !open->may_fold)
        show(*open, Construct::task, time);
    task.has_begun = 1;
    return std::bit_cast<TaskId>(task);
}

void Nest::end_task(const void* key, bool is_done) {
    if (task_ == nullptr || task_->key != key) return;
    const Open& task = *task_;
    const Ticks time = read_clock();
    close_down_to(&task, time);
    // In between the two, it stays as it is: one interrupted task does not make a long one.
    const Ticks duration = time - task.start;
    preload::Relaxed<bool>& hint = was_tiny[std::bit_cast<Task>(task.id).place];
    if (hint ? duration >= 8 * tiny() : duration < tiny()) hint = !hint;
    const bool is_too_deep = task.may_fold && task_depth_ > deepest_frequent_task;
    const bool resumes_wait = task.resumes_wait;
    close(Construct::task, time, !is_too_deep && is_worth_keeping(task, time), is_done);
    if (!resumes_wait) return;
    Open& wait = *top();
    const bool is_long = time - wait.start >= 64 * tiny();
    if (wait.vote != nullptr && *wait.vote != wait.ballot && (is_long || !is_untouched(wait)))
        *wait.vote = wait.ballot;
    begin_waiting(wait, time);
}

}  // namespace trace_run::openmp
