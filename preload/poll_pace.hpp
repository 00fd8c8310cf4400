// Lets a thread that polls without pause leave most of its polls untimed. Two readings of the clock
// cost as much as an empty poll, and some programs poll between any two steps of their work.
//
// A long stretch among untimed polls may have been the program's or a poll's. So each one makes the
// thread time more polls before it skips any, and a program that has many gets exact times.
#pragma once

#include <algorithm>

#include "preload/gate.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::preload {

class PollPace {
public:
    [[nodiscard]] bool may_skip() const { return skipped_ < allowed_; }
    void skip() { ++skipped_; }
    // The next poll is timed.
    void hold() { allowed_ = 0; }
    // The thread has done something else.
    void reset() { allowed_ = skipped_ = streak_ = 0; }

    // No later than the start of the next poll.
    [[nodiscard]] Ticks last_end() const { return last_end_; }
    // When an untimed poll began, if those before it kept their pace.
    [[nodiscard]] Ticks likely_start(Ticks end) const {
        return std::min(end, last_end_ + (skipped_ + 1) * period_ - std::min(period_, duration_));
    }
    // What the untimed polls before `start` are taken to have spent in their calls.
    [[nodiscard]] Ticks skipped_ticks(Ticks start) const {
        return std::min(skipped_ * duration_, start - std::min(start, last_end_));
    }

    // For each poll whose end was timed, before the other changes.
    [[gnu::always_inline]] void review(Ticks end) {
        calm_ += 1 + skipped_ * weight_of_a_skip;
        if (allowed_ != 0 && end - last_end_ > gate.poll_gap) [[unlikely]] {
            caution_ = std::min(caution_ + 2, most_caution);
            calm_ = 0;
        } else if (calm_ >= calm_enough) [[unlikely]] {
            caution_ -= caution_ != 0 ? 1 : 0;
            calm_ = 0;
        }
    }

    // For an empty poll that was timed.
    [[gnu::always_inline]] void add(Ticks start, Ticks end) {
        const Ticks elapsed = end - last_end_;
        const bool is_dense = elapsed < (skipped_ + 1) * gate.dense_poll_period;
        streak_ = is_dense ? streak_ + 1 : 0;
        allowed_ = streak_ >= timed_at_first << caution_ ? most_skipped : 0;
        if (allowed_ != 0) {
            period_ = elapsed / (skipped_ + 1);
            duration_ = end - start;
        }
        skipped_ = 0;
        last_end_ = end;
    }

private:
    static constexpr std::uint64_t timed_at_first = 16;
    // One in 23, which as a prime falls in step with few loops.
    static constexpr std::uint32_t most_skipped = 22;
    static constexpr std::uint32_t most_caution = 24;
    static constexpr std::uint32_t calm_enough = 1U << 20;
    static constexpr std::uint32_t weight_of_a_skip = 32;

    std::uint32_t allowed_;
    std::uint32_t skipped_;
    std::uint32_t caution_;
    std::uint32_t calm_;
    std::uint64_t streak_;  // of dense polls that were timed
    Ticks last_end_;
    Ticks period_;
    Ticks duration_;
};

}  // namespace trace_run::preload

#pragma GCC visibility pop
