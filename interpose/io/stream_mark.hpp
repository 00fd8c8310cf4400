// Finds the bytes that pass through a stream's buffer without any call.
//
// The compiler expands putc_unlocked and getc_unlocked to a step of a pointer in the FILE. So each
// wrapped call marks where that pointer is when it ends, and the next sees how far it has come.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdio>

#include "preload/gate.hpp"
#include "preload/single_threaded.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::interpose {

// Bits of FILE::_flags. They are part of glibc's ABI, but no longer in its headers.
namespace stream_flag {
inline constexpr int in_backup = 0x100;  // it is reading what ungetc has pushed back
inline constexpr int is_putting = 0x800;
inline constexpr int has_descriptor = 0x2000;
}  // namespace stream_flag

// Negative for a stream in memory, or one that the program implements.
inline int descriptor_of(const FILE* stream) {
    const bool has_one = stream != nullptr && (stream->_flags & stream_flag::has_descriptor) != 0;
    return has_one ? stream->_fileno : -1;
}

// It does not take the stream's lock, which a cancelled thread would then keep. Instead it counts
// the calls in progress, and believes the pointer only while there are none.
class StreamMark {
public:
    struct Moved {
        std::uint32_t bytes = 0;
        bool written = false;
    };

    // A call on the stream begins. Returns what has moved since the last one ended.
    [[gnu::always_inline]] Moved enter(const FILE* stream) {
        const bool is_same = is_of(stream);
        if (!is_same) stream_ = stream;
        const auto [old, level] = step(stream, one_call);
        if (!is_same || (old & calls_mask) != 0) return {};
        return between(static_cast<std::uint32_t>(old), level);
    }

    [[gnu::always_inline]] void leave(const FILE* stream) { step(stream, -one_call); }

    [[nodiscard]] bool is_of(const FILE* stream) const { return stream_ == stream; }

    // The next call is like the first.
    void lose_track() { stream_ = nullptr; }

    void reset() {
        stream_ = nullptr;
        word_.store(0, std::memory_order_relaxed);
    }

private:
    // From the lowest bit: the level, the calls in progress, and a count of changes.
    static constexpr std::uint64_t one_call = std::uint64_t{1} << 32;
    static constexpr std::uint64_t one_change = std::uint64_t{1} << 46;
    static constexpr std::uint64_t calls_mask = one_change - one_call;

    struct Step {
        std::uint64_t old;
        std::uint32_t level;
    };

    // Twice the place of the pointer in the buffer, from 1, plus 1 if it writes. 0 if unknown.
    [[gnu::always_inline]] static std::uint32_t level_of(const FILE* stream) {
        const bool writes = (stream->_flags & stream_flag::is_putting) != 0;
        const char* pointer = writes ? stream->_IO_write_ptr : stream->_IO_read_ptr;
        const auto place = static_cast<std::uint64_t>(pointer - stream->_IO_buf_base);
        const bool is_wide = stream->_mode > 0;
        if (is_wide || pointer > stream->_IO_buf_end || place >= 1U << 30) return 0;
        return static_cast<std::uint32_t>(2 * (place + 1) + (writes ? 1 : 0));
    }

    [[gnu::always_inline]] static Moved between(std::uint32_t then, std::uint32_t now) {
        if (then == now || then == 0 || now == 0 || (then ^ now) % 2 != 0) return {};
        const bool written = now % 2 != 0;
        if (now > then) return {(now - then) / 2, written};
        // Something that we did not see has emptied the buffer.
        return {written ? now / 2 - 1 : 0, written};
    }

    [[gnu::always_inline]] Step step(const FILE* stream, std::uint64_t calls) {
        for (std::uint64_t old = word_.load(std::memory_order_acquire);;) {
            const std::uint32_t level = level_of(stream);
            const std::uint64_t word = ((old >> 32 << 32) + calls + one_change) | level;
            if (preload::is_single_threaded()) {
                word_.store(word, std::memory_order_relaxed);
                return {old, level};
            }
            if (word_.compare_exchange_weak(old, word)) return {old, level};
        }
    }

    preload::Relaxed<const FILE*> stream_;  // several may share a descriptor
    std::atomic<std::uint64_t> word_{0};
};

}  // namespace trace_run::interpose

#pragma GCC visibility pop
