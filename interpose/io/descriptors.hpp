// What the program's descriptors refer to.
//
// An entry is filled when its descriptor is opened, or else when it is first used: so inherited
// descriptors, pipes, and those of a forked child need no case of their own.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "interpose/io/stream_mark.hpp"
#include "journal/events.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::interpose {

using journal::IoLayer;
using journal::IoMode;

// Numbers in the journal; both are 0 while nothing is known.
struct alignas(8) Opening {
    std::uint32_t file = 0;
    std::uint32_t handle = 0;
};

// Bytes that wait for a later call to record them.
class Backlog {
public:
    [[gnu::always_inline]] void add(IoMode mode, std::uint64_t bytes) {
        if (bytes != 0) of(mode).fetch_add(bytes, std::memory_order_relaxed);
    }
    // No signal handler may use the stream that it has interrupted, so only threads can interfere.
    [[gnu::always_inline]] void add_for_stream(IoMode mode, std::uint64_t bytes) {
        if (!preload::is_single_threaded()) return add(mode, bytes);
        of(mode).store(of(mode).load(std::memory_order_relaxed) + bytes, std::memory_order_relaxed);
    }
    [[gnu::always_inline]] std::uint64_t take(IoMode mode) {
        return of(mode).load(std::memory_order_relaxed) != 0 ? of(mode).exchange(0) : 0;
    }
    [[nodiscard, gnu::always_inline]] bool empty() const {
        return (read_.load(std::memory_order_relaxed) | written_.load(std::memory_order_relaxed)) ==
               0;
    }
    void clear() {
        take(IoMode::read);
        take(IoMode::write);
    }

private:
    std::atomic<std::uint64_t>& of(IoMode mode) { return mode == IoMode::read ? read_ : written_; }

    std::atomic<std::uint64_t> read_{0};
    std::atomic<std::uint64_t> written_{0};
};

// A cache line each, so that threads with files of their own share none.
struct alignas(64) Descriptor {
    std::atomic<Opening> opening;
    Backlog folded;  // in the totals, but not in the trace
    Backlog unseen;  // in neither, because no call moved them
    StreamMark mark;
    preload::Relaxed<std::uint64_t> pushed_back;  // by ungetc: they have been counted as read

    [[nodiscard]] Opening known() const { return opening.load(std::memory_order_relaxed); }
};

inline constexpr std::size_t descriptors_per_page = 1024;
inline constexpr std::size_t descriptor_pages = 16384;
inline constinit std::array<Descriptor, descriptors_per_page> first_descriptors{};
// The other pages, which most programs never need.
inline constinit std::array<std::atomic<Descriptor*>, descriptor_pages> descriptor_table{};

// Null if no descriptor near this one has been used.
[[gnu::always_inline]] inline Descriptor* find_descriptor(int number) {
    const auto index = static_cast<std::size_t>(number);
    if (index < descriptors_per_page) [[likely]]
        return &first_descriptors[index];
    if (index >= descriptor_pages * descriptors_per_page) return nullptr;
    Descriptor* page =
        descriptor_table[index / descriptors_per_page].load(std::memory_order_acquire);
    return page != nullptr ? page + index % descriptors_per_page : nullptr;
}

// One more than the highest descriptor that has been known.
int descriptor_limit();

// The program has just opened the descriptor, by `path` if that is not null.
Opening describe_opened(int number, IoLayer layer, int flags, const char* path);
// The same for a copy of a descriptor of `file`.
Opening describe_copy(int number, std::uint32_t file);
// Asks the kernel about a descriptor whose opening was not recorded. Empty if it is not open.
Opening discover(int number, IoLayer layer);

// The descriptors are closed, or new. These may be called at any time, also in a vfork child.
void forget_descriptor(int number);
void forget_descriptors(unsigned first, unsigned last);

// The file that a call of the *at family means by these two.
std::uint32_t file_at(int folder, const char* path);

}  // namespace trace_run::interpose

#pragma GCC visibility pop
