#include "output/convert/stream.hpp"

#include <bit>

#include "journal/paths.hpp"
#include "output/convert/admission.hpp"

namespace trace_run::output {
namespace {

namespace event = journal::event;
using journal::Role;

bool is_on_file(Role role) { return role >= Role::file_io && role <= Role::stream_metadata; }

std::span<const journal::OpenCall> open_calls(const journal::ThreadState& state) {
    return {state.calls.data(), std::min<std::size_t>(state.depth, journal::max_open_calls)};
}

}  // namespace

Stream::Stream(Context& context, std::uint32_t stream, bool writes_events)
    : context_(context),
      stream_(stream),
      thread_(context.dictionary.thread(stream).index),
      writes_events_(writes_events),
      paths_(context.part, context.dictionary) {}

Sequencer& Stream::out() {
    if (!sequencer_) [[unlikely]] {
        sequencer_.emplace(context_, stream_);
    }
    return *sequencer_;
}

void Stream::describe(const event::Site& site) {
    if (site.index >= journal::site_capacity) return;
    if (site.index >= sites_.size()) sites_.resize(site.index + 1);
    sites_[site.index] = {context_.dictionary.callee(site.function, site.module, site.address),
                          site.object};
}

const Callee& Stream::callee_at(std::uint32_t index) {
    if (index >= sites_.size() || sites_[index].callee.site == none) [[unlikely]] {
        index %= journal::site_capacity;
        describe({index});
    }
    return sites_[index].callee;
}

void Stream::read(const event::Call& call) {
    const Ticks start = time_ + call.gap;
    time_ = start + call.duration;
    out().call(start, time_, callee_at(call.site), details_);
    details_.clear();
}

void Stream::read(const event::Enter& enter) {
    time_ += enter.gap;
    if (out().depth() == journal::max_open_calls) out().abandon_calls(time_);
    out().enter(time_, callee_at(enter.site));
}

void Stream::read(const event::Leave& leave) {
    time_ += leave.gap;
    // Calls are given up while another is being ended, whose details these are.
    out().leave(time_, leave.returned, leave.returned ? details_ : Details());
    if (leave.returned) details_.clear();
}

void Stream::read(const event::Polls& polls) {
    const Ticks start = time_ + polls.gap;
    time_ = start + polls.duration;
    out().polls(start, time_, callee_at(polls.site), polls);
}

void Stream::read(const event::Flush& flush) {
    if (thread().kind == journal::ThreadKind::gpu) return;
    out().flush(flush.start, flush.start + flush.duration);
}

void Stream::read(const event::ThreadCreated& created) {
    time_ += created.gap;
    out().thread_created(time_, created.stream);
}

void Stream::read(const event::Heap& heap) {
    time_ += heap.gap;
    context_.part.add_heap_point(time_, heap.bytes);
}

void Stream::read(const event::Sample& sample) {
    const std::uint32_t path = paths_.at(sample.path);
    const std::uint32_t timer = thread().timer;
    last_sample_ = time_ + sample.gap;
    const Window& window = context_.foresight.window;
    if (path == none || timer == none || last_sample_ < window.from || last_sample_ > window.to)
        return;
    const bool is_one_period = sample.cpu_ns == 0;
    out().sample(
        {last_sample_, path, timer,
         is_one_period ? context_.part.timers[timer].period_ns : sample.cpu_ns, is_one_period},
        sample.early);
}

void Stream::read(const event::RegionEnter& enter) {
    time_ += enter.gap;
    const Callee& callee = callee_at(enter.site);
    regions_.push_back({callee.site, time_});
    out().enter_region(time_, callee);
}

void Stream::read(const event::RegionLeave& leave) {
    time_ += leave.gap;
    if (regions_.empty()) return;
    regions_.pop_back();
    out().leave_region(time_);
}

void Stream::read(const event::CounterValue& counter) {
    time_ += counter.gap;
    const std::uint32_t function = callee_at(counter.site).function;
    if (context_.part.functions[function].role == Role::counter)
        out().counter(time_, function, std::bit_cast<double>(counter.bits));
}

void Stream::read(const event::Switched& switched) {
    time_ += switched.gap;
    out().switched(time_, switched.is_on);
}

void Stream::set_path(std::uint32_t site, std::uint32_t node) {
    const std::uint32_t path = paths_.at(node);
    if (site >= sites_.size() || path == none) return;
    Callee& callee = sites_[site].callee;
    if (context_.part.paths[path].function == callee.function) callee.path = path;
}

void Stream::read(const event::CallPath& path) {
    set_path(path.site, path.path);
    if (sequencer_) sequencer_->amend_path(callee_at(path.site));
}

void Stream::read(const auto& detail) {
    if (!admit(context_, details_.emplace_back(detail))) details_.pop_back();
}

bool Stream::read_events(journal::Decoder& chunk, std::size_t count) {
    for (; count != 0; --count) {
        if (!chunk.next_record<journal::Event>([&](const auto& record) { read(record); })) {
            return false;
        }
    }
    return true;
}

void Stream::mind_gap() {
    details_.clear();
    regions_.clear();
    if (constructs_) constructs_->abandon(time_);
    if (sequencer_) sequencer_->abandon_all(time_);
}

Totals& Stream::row_for(std::uint32_t site, std::uint32_t file, bool nested) {
    std::vector<Totals>& rows = thread().totals;
    const auto [row, is_new] = rows_.try_emplace({site, file, nested}, rows.size());
    if (is_new) rows.push_back({site, file, nested});
    return rows[row->second];
}

// The process counts a region when it ends.
void Stream::tally_open_regions(Ticks end) {
    std::unordered_set<std::uint32_t> outer_sites;
    for (const auto& [site, start] : std::exchange(regions_, {})) {
        Totals& totals = row_for(site, none, false);
        ++totals.calls;
        ++totals.timed_calls;
        ++totals.events;
        if (outer_sites.insert(site).second) totals.ticks += end - start;
        totals.min_ticks = std::min(totals.min_ticks, end - start);
        totals.max_ticks = std::max(totals.max_ticks, end - start);
    }
}

void Stream::tally(const journal::SiteTotals& site) {
    namespace object = journal::object;
    const Callee& callee = callee_at(site.index);
    const Role role = context_.part.functions[callee.function].role;
    if ((site.calls | site.ticks | site.bytes_out | site.bytes_in) == 0) return;
    const std::uint32_t file =
        is_on_file(role) ? context_.dictionary.files[site.object & object::number_mask] : none;
    const bool is_construct = callee.api == journal::Api::openmp;
    const bool nested = (site.object & (is_construct ? journal::openmp::as_worker
                                                     : object::under_mpi_io | object::inner)) != 0;
    if (nested && callee.api == journal::Api::mpi) return;  // in a pause
    Totals& totals = row_for(callee.site, file, nested);
    (is_construct ? totals.wait_ticks : totals.bytes_out) += site.bytes_out;
    (is_construct ? totals.waits : totals.bytes_in) += site.bytes_in;
    totals.calls += site.calls;
    totals.events += site.events;
    totals.timed_calls += site.timed_calls;
    totals.ticks += site.ticks;
    totals.min_ticks = std::min(totals.min_ticks, site.min_ticks);
    totals.max_ticks = std::max(totals.max_ticks, site.max_ticks);
    if ((site.object & object::contended) != 0) {
        totals.waits += site.calls;
        totals.wait_ticks += site.ticks;
    }
}

void Stream::read_totals(journal::Bytes block) {
    for (journal::SiteTotals site{}; block.size() >= sizeof site;
         block = block.subspan(sizeof site)) {
        std::memcpy(&site, block.data(), sizeof site);
        const Role role = context_.part.functions[context_.dictionary.function(site.function)].role;
        const bool is_named = journal::is_gpu_work(role) || journal::is_nvtx(role);
        if (is_named) context_.gpu.tally(std::exchange(site, {.index = site.index}));
        if (context_.part.is_sampled()) paths_.read(site, role);
        if (is_named || journal::path::is_node(role)) continue;
        describe({site.index, site.function, site.module, site.address, site.object});
        tally(site);
    }
}

void Stream::note_last_call(const journal::ThreadState& state) {
    const std::span<const journal::OpenCall> calls = open_calls(state);
    LastCall last;
    const auto add_awaited = [&](std::size_t count) {
        const std::size_t known = std::min(count, journal::max_awaited);
        last.more_awaited = static_cast<std::uint32_t>(count - known);
        for (journal::Awaited awaited : std::span(state.awaited.data(), known)) {
            awaited.comm = context_.dictionary.comms[awaited.comm];
            last.awaited.push_back(awaited);
        }
    };
    if (!calls.empty())
        last = {.site = callee_at(calls.back().site).site, .start = calls.back().start};
    // A thread that spins is as often between two polls as in one.
    constexpr double recent_ns = 1e9;
    const journal::PollRun& polls = state.polls;
    const Ticks pause = thread().end - std::min(thread().end, polls.end);
    const bool polled_lately =
        static_cast<double>(pause) * context_.foresight.ns_per_tick < recent_ns;
    if (polls.count > 1 && polled_lately && (calls.empty() || calls.back().site == polls.site)) {
        last = {.site = callee_at(polls.site).site, .start = polls.start, .is_polling = true};
        add_awaited(polls.awaited);
    } else if (!calls.empty()) {
        add_awaited(calls.back().awaited);
    }
    thread().last_call = last;
}

void Stream::end_events(const journal::ThreadState& state, Ticks end) {
    const Window& window = context_.foresight.window;
    const Losses& losses = context_.dictionary.process().losses;
    const Ticks stop = losses.stop != journal::Stop::none ? losses.stop_time : never;
    const Ticks limit = std::min(window.to, stop);
    if (!sequencer_ && (thread().start > limit || end < window.from)) return;
    if (const journal::PollRun& run = state.polls; run.count != 0 && run.start >= time_) {
        time_ = run.end;
        out().polls(run.start, run.end, callee_at(run.site),
                    {.count = run.count, .in_calls = run.in_calls, .mixed = run.mixed != 0});
    }
    // A call that began before the stream's time and is not open there has been written already.
    std::size_t level = 0;
    for (const journal::OpenCall& call : open_calls(state)) {
        const bool is_next = level++ == (sequencer_ ? sequencer_->depth() : 0);
        if (is_next && call.start >= time_ && call.start < limit) {
            out().enter(call.start, callee_at(call.site));
        }
    }
    if (constructs_) constructs_->abandon(std::min(end, limit));
    // Threads that a library keeps for itself are worth a location only if they show something.
    if (sequencer_ || thread().kind < journal::ThreadKind::library) out().end(std::min(end, limit));
    if (!sequencer_) return;
    context_.gpu.ranges.end_thread(thread().lane, std::min(end, limit),
                                   !context_.part.is_open(thread().lane));
}

Ticks Stream::latest(const journal::ThreadState& state) {
    Ticks time = std::max({state.end_time, time_, last_sample_, thread().start,
                           state.polls.count != 0 ? state.polls.end : 0});
    for (const journal::OpenCall& call : open_calls(state)) time = std::max(time, call.start);
    return time;
}

void Stream::end(journal::ThreadState state, Ticks process_end) {
    Ticks end = std::max(latest(state), state.end_time != 0 ? 0 : process_end);
    thread().end = end;
    // Once events have stopped, the stream no longer hears of regions that end.
    if (context_.dictionary.process().losses.stop == journal::Stop::none) tally_open_regions(end);
    end_waiting(state, end);
    end = thread().end;
    for (const journal::OpenCall& call : open_calls(state)) {
        callee_at(call.site);
        const Ticks ticks = end - call.start;
        tally({.object = sites_[call.site % journal::site_capacity].object,
               .calls = 1,
               .timed_calls = 1,
               .ticks = ticks,
               .min_ticks = ticks,
               .max_ticks = ticks,
               .events = 1,
               .index = static_cast<std::uint16_t>(call.site % journal::site_capacity)});
        paths_.add_unfinished_call(call.site, ticks);
        set_path(call.site, paths_.node_of(call.site));
    }
    if (state.polls.count != 0) set_path(state.polls.site, paths_.node_of(state.polls.site));
    thread().path_totals = paths_.finish();
    if (state.end_time == 0 && thread().last_call.site == none) note_last_call(state);
    Heap& heap = context_.dictionary.process().heap;
    const auto wrapped_sum = [](std::int64_t a, std::int64_t b) {
        return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) +
                                         static_cast<std::uint64_t>(b));
    };
    heap.peak_bytes = std::max(heap.peak_bytes, wrapped_sum(heap.bytes, state.heap_high));
    heap.bytes = wrapped_sum(heap.bytes, state.heap_bytes);
    heap.blocks = wrapped_sum(heap.blocks, state.heap_blocks);
    if (writes_events_) end_events(state, end);
}

}  // namespace trace_run::output
