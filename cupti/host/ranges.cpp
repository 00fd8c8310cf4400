// NVTX ranges and marks, in the stream and the totals of the calling thread.
#include "cupti/host/host.hpp"
#include "preload/call.hpp"
#include "preload/threads.hpp"

namespace trace_run::cupti::host {
namespace {

namespace event = journal::event;
using journal::SiteTotals;

// The calling thread, busy for as long as this lives.
class Moment {
public:
    Moment() : thread_(preload::idle_thread(journal::Api::nvtx)) {
        if (thread_ == nullptr && preload::may_trace(journal::Api::nvtx)) {
            thread_ = preload::current_thread(this);
        }
        if (thread_ == nullptr) return;
        thread_->occupy(this);
        time = preload::now();
        is_event = preload::review_recording(time, time) && !preload::is_paused();
    }
    ~Moment() {
        if (thread_ != nullptr) thread_->vacate();
    }
    Moment(const Moment&) = delete;
    Moment& operator=(const Moment&) = delete;

    explicit operator bool() const { return thread_ != nullptr; }

    template <class Record>
    bool begin(const Range& range, auto last_field) const {
        if (!is_event || (range.name & filtered_name) != 0 || !thread_->has_room()) return false;
        thread_->put(Record{range.name, range.start - thread_->last_time, last_field});
        return true;
    }

    template <class Record>
    void end(const Range& range, auto last_field) const {
        if (range.is_event) thread_->write(Record{time - thread_->last_time, last_field});
        count(range);
    }

    void count(const Range& range) const {
        if (preload::is_paused() && !range.is_event) return;
        if (SiteTotals* site = named_site(*thread_, range.name, nullptr)) {
            ++site->calls;
            preload::add_time(*site, time - std::min(time, range.start));
        }
    }

    // Ranges that began in a pause, or before --delay had passed, are written afterwards.
    void push_all(std::span<Range> open) const {
        if (!is_event) return;
        auto first = open.end();
        while (first != open.begin() && !(first - 1)->is_event) --first;
        for (Range& range : std::span(first, open.end())) {
            range.is_event = begin<event::RangePush>(range, range.domain);
        }
    }

    Ticks time = 0;
    bool is_event = false;

private:
    preload::Thread* thread_;
};

}  // namespace

void push(Range* open, std::size_t count) {
    const Moment moment;
    open[count - 1].start = moment.time;
    moment.push_all({open, count});
}

void pop(Range* open, std::size_t count, std::size_t index) {
    const Moment moment;
    if (!moment || open[index].start == 0) return;
    moment.push_all({open, count});
    moment.end<event::RangePop>(open[index], open[index].domain);
}

void mark(Range* open, std::size_t count, const Range& mark) {
    const Moment moment;
    if (!moment) return;
    moment.push_all({open, count});
    const Range instant{moment.time, mark.name};
    moment.begin<event::RangeMark>(instant, mark.domain);
    moment.count(instant);
}

void start(Range& range, std::uint64_t id) {
    const Moment moment;
    range.start = moment.time;
    range.is_event = moment.begin<event::RangeStart>(range, id);
}

void end(const Range& range, std::uint64_t id) {
    const Moment moment;
    if (!moment || range.start == 0) return;
    Range whole = range;
    whole.is_event = range.is_event || moment.begin<event::RangeStart>(range, id);
    moment.end<event::RangeEnd>(whole, id);
}

}  // namespace trace_run::cupti::host
