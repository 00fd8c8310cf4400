// Calls and threads.
#include "output/convert/translator.hpp"

#include <numeric>

#include "output/convert/visit.hpp"

namespace trace_run::output {
namespace {

namespace event = journal::event;
using journal::ThreadKind;

Lane& lane_of(Context& context, std::uint32_t stream) {
    const Dictionary::ThreadEntry entry = context.dictionary.thread(stream);
    Lane& lane = context.part.lane_for(entry.index, entry.slot, context.foresight.job_size);
    context.part.summary.contents.threads[entry.index].lane = lane.index();
    return lane;
}

// A location has one ProgramBegin, so in a shared lane each program is a region.
void begin_program(Context& context, Lane& lane, Ticks time) {
    const std::vector<std::string>& command = context.foresight.command;
    context.main_lane = &lane;
    lane.add(Attribute::process_id, context.dictionary.process().pid);
    if (context.part.is_shared()) {
        const Function program{std::filesystem::path(command.front()).filename(),
                               journal::Api::osrt, journal::Role::function, true};
        return lane.enter(time, context.part.callee({context.part.functions(program)}));
    }
    context.part.summary.contents.command = command;
    std::vector<OTF2_StringRef> arguments(command.size() - 1);
    std::iota(arguments.begin(), arguments.end(), 1);
    lane.write<OTF2_EvtWriter_ProgramBegin>(time, 0U, next_index(arguments), arguments.data());
    if (context.foresight.window.from != 0) {
        // Tells readers that the start of what they see may have happened earlier.
        lane.write<OTF2_EvtWriter_MeasurementOnOff>(time, OTF2_MEASUREMENT_OFF);
        lane.write<OTF2_EvtWriter_MeasurementOnOff>(time, OTF2_MEASUREMENT_ON);
    }
}

}  // namespace

Translator::Translator(Context& context, std::uint32_t stream)
    : context_(context),
      stream_(stream),
      thread_(context.dictionary.thread(stream).index),
      lane_(lane_of(context, stream)) {
    if (thread().kind != ThreadKind::main) {
        begin_thread();
    } else if (context.main_lane == nullptr) {
        begin_program(context, lane_, clipped(context.dictionary.process().start));
    }
}

void Translator::begin_thread() {
    if (thread().kind == ThreadKind::created && context_.foresight.links_threads) {
        sequence_ = stream_;
        context_.begun_streams.push_back(stream_);
    }
    lane_.add(Attribute::thread_id, thread().tid);
    lane_.write<OTF2_EvtWriter_ThreadBegin>(clipped(thread().start), thread_contingent, sequence_);
}

void Translator::end(Ticks time) {
    while (depth() != 0) leave_unfinished(time);
    lane_.end_thread();
    if (thread().kind != ThreadKind::main) {
        lane_.write<OTF2_EvtWriter_ThreadEnd>(time, thread_contingent, sequence_);
    }
    context_.part.thread_ended(lane_);
}

void end_program(Context& context, Ticks time) {
    Lane* lane = context.main_lane;
    if (lane == nullptr) return;
    if (lane->is_switched_off()) lane->switch_recording(time, true);
    if (context.part.is_shared()) return lane->leave(time);
    const Fate& fate = context.dictionary.process().fate;
    const bool has_status = fate.kind == Fate::Kind::exit || fate.kind == Fate::Kind::abort;
    lane->write<OTF2_EvtWriter_ProgramEnd>(
        time, has_status ? std::int64_t{static_cast<int>(fate.status)} : OTF2_UNDEFINED_INT64);
}

void Translator::open_all(Ticks time, Details details) {
    for (const journal::Event& detail : details) {
        visit_quickly(detail, [&](const auto& record) { open(time, record); });
    }
}

void Translator::enter(Ticks time, const Callee& callee, Details details) {
    time = clipped(time);
    for (const journal::Event& detail : details) {
        if (const auto* allocated = std::get_if<event::Allocated>(&detail)) {
            lane_.add(Attribute::allocation_size, allocated->bytes);
        } else if (const auto* freed = std::get_if<event::Freed>(&detail)) {
            lane_.add(Attribute::argument_address, freed->address);
        } else if (const auto* call = std::get_if<event::GpuCall>(&detail)) {
            lane_.add(Attribute::correlation, call->correlation);
        }
    }
    lane_.enter(time, callee);
    starts_.push_back(time);
    open_all(time, details);
}

void Translator::leave(Ticks time, Details details) {
    // A receive must keep its time, or it might come before its send.
    if (details.empty()) time = std::min(time, context_.foresight.window.to);
    for (const journal::Event& detail : details) {
        visit_quickly(detail, [&](const auto& record) { close(time, record); });
    }
    for (const journal::Event& detail : details) {
        if (const auto* allocated = std::get_if<event::Allocated>(&detail)) {
            lane_.add(Attribute::result_address, allocated->address);
        } else if (const auto* freed = std::get_if<event::Freed>(&detail)) {
            lane_.add(Attribute::deallocation_size, freed->bytes);
        }
    }
    lane_.leave(time);
    starts_.pop_back();
}

void Translator::leave_late(Ticks time, Details details) {
    open_all(starts_.back(), details);
    leave(time, details);
}

void Translator::leave_unfinished(Ticks time) {
    lane_.add(Attribute::unfinished, 1);
    leave(time, {});
}

void Translator::enter_region(Ticks time, Callee callee) {
    // A function's site is only the function itself.
    if (callee.api != journal::Api::regions) callee.site = none;
    lane_.enter(starts_.emplace_back(clipped(time)), callee);
}

void Translator::counter(Ticks time, std::uint32_t function, double value) {
    const OTF2_Type type = OTF2_TYPE_DOUBLE;
    const OTF2_MetricValue number{.floating_point = value};
    lane_.write<OTF2_EvtWriter_Metric>(clipped(time), counter_metric(function), std::uint8_t{1},
                                       &type, &number);
}

void Translator::polls(Ticks start, Ticks end, const Callee& callee, const event::Polls& run) {
    const double ns = static_cast<double>(run.in_calls) * context_.foresight.ns_per_tick;
    lane_.add(Attribute::folded_calls, run.count);
    lane_.add(Attribute::time_in_calls, static_cast<std::uint64_t>(std::min(ns, 1e18)));
    if (run.mixed) lane_.add(Attribute::mixed_polls, 1);
    enter(start, callee, {});
    leave(end, {});
}

void Translator::sample(const Sample& sample, bool is_early) {
    lane_.expect_sample(sample);
    if (!is_early) lane_.write_samples();
}

void Translator::thread_created(Ticks time, std::uint32_t stream) {
    if (!context_.foresight.links_threads) return;
    context_.created_streams.insert(stream);
    lane_.write<OTF2_EvtWriter_ThreadCreate>(clipped(time), thread_contingent, stream);
}

// Here too, because an Enter that was written early has no details.
void Translator::close(Ticks /*time*/, const event::GpuCall& call) {
    lane_.add(Attribute::correlation, call.correlation);
    if (call.awaited_stream != 0) lane_.add(Attribute::awaited_stream, call.awaited_stream - 1);
}

void Translator::close(Ticks time, const event::ThreadJoined& joined) {
    lane_.write<OTF2_EvtWriter_ThreadWait>(time, thread_contingent, joined.stream);
}

void Translator::close(Ticks time, const event::LockAcquired& lock) {
    lane_.write<OTF2_EvtWriter_ThreadAcquireLock>(time, OTF2_PARADIGM_PTHREAD,
                                                  lock_id(lock.address), lock.order);
}

void Translator::open(Ticks time, const event::LockReleased& lock) {
    lane_.write<OTF2_EvtWriter_ThreadReleaseLock>(time, OTF2_PARADIGM_PTHREAD,
                                                  lock_id(lock.address), lock.order);
}

}  // namespace trace_run::output
