#include "output/writer/follower.hpp"

#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>

#include "journal/layout.hpp"

namespace trace_run::output {

Follower::Follower(const JournalFiles& files, journal::LiveHeader& header, Foresight foresight)
    : files_(files),
      header_(header),
      draft_(files.log().parent_path().parent_path() / journal::layout::ranks / files.name()),
      part_(draft_.folder()),
      conversion_(files, journal::Reader(files.log()), part_, std::move(foresight)),
      stop_event_(eventfd(0, 0)),
      idler_([this] { follow(); }) {}

Follower::~Follower() { stop_following(); }

// After a pause, which messages belong in the trace is known only from all ranks together.
bool Follower::step() { return !part_.summary.outline.windowed && conversion_.step(); }

void Follower::follow() {
    const sched_param priority{};
    if (sched_setscheduler(0, SCHED_IDLE, &priority) != 0) return;
    try {
        constexpr int pause_ms = 50;
        for (pollfd stop{stop_event_, POLLIN, 0}; !must_stop_; poll(&stop, 1, pause_ms)) {
            conversion_.reader().follow_to(std::atomic_ref(header_.log_bytes).load());
            while (!must_stop_ && step()) {
            }
        }
    } catch (const std::exception&) {
        // The journal is whole, and the merge will say what is wrong if it still is.
        has_failed_ = true;
        std::error_code ignored;
        fs::remove_all(draft_.folder(), ignored);
    }
}

void Follower::stop_following() {
    must_stop_ = true;
    eventfd_write(stop_event_, 1);
    if (idler_.joinable()) idler_.join();
}

bool Follower::finish() {
    stop_following();
    if (has_failed_) return false;
    conversion_.reader().end_with(header_.log_bytes, {});
    while (step()) std::atomic_ref(header_.writer_beats).fetch_add(1, std::memory_order_relaxed);
    if (part_.summary.outline.windowed || !conversion_.finish(false) || !fs::exists(files_.log()))
        return false;
    part_.finish();
    draft_.publish();
    return true;
}

}  // namespace trace_run::output
