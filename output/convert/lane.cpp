#include "output/convert/lane.hpp"

namespace trace_run::output {

Lane::Lane(Archive& archive, std::uint32_t index, LaneSummary::Kind kind, std::uint32_t thread,
           std::optional<Contexts> contexts)
    : archive_(archive),
      writer_(archive.open_events(lane_location(index))),
      attributes_(OTF2_AttributeList_New()),
      index_(index),
      summary_{kind, thread},
      contexts_(std::move(contexts)) {}

void Lane::add(Attribute attribute, std::uint64_t value) {
    const auto reference = static_cast<OTF2_AttributeRef>(attribute);
    if (OTF2_AttributeList_TestAttributeByID(attributes_.get(), reference)) return;
    check(OTF2_AttributeList_AddUint64(attributes_.get(), reference, value));
}

void Lane::add_string(Attribute attribute, OTF2_StringRef text) {
    check(OTF2_AttributeList_AddStringRef(attributes_.get(),
                                          static_cast<OTF2_AttributeRef>(attribute), text));
}

void Lane::enter(Ticks time, const Callee& callee) {
    if (callee.site != none) {
        check(OTF2_AttributeList_AddSourceCodeLocationRef(
            attributes_.get(), static_cast<OTF2_AttributeRef>(Attribute::call_site), callee.site));
    }
    if (contexts_) {
        catch_up(time);
        const auto [context, distance] = contexts_->enter(callee.function, callee.path);
        write<OTF2_EvtWriter_CallingContextEnter>(time, context, distance);
    } else {
        write<OTF2_EvtWriter_Enter>(time, callee.function);
    }
    stack_.push_back(callee);
}

void Lane::switch_recording(Ticks time, bool is_on) {
    off_at_depth_ = is_on ? none : depth();
    // The lane's attributes are for the Leave that may follow.
    catch_up(time);
    check(OTF2_EvtWriter_MeasurementOnOff(writer_, nullptr, advance_to(time),
                                          is_on ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF));
}

void Lane::leave(Ticks time) {
    if (off_at_depth_ != depth()) [[likely]]
        return write_leave(time);
    switch_recording(time, true);
    write_leave(time);
    switch_recording(time, false);
}

void Lane::write_leave(Ticks time) {
    if (contexts_) {
        catch_up(time);
        write<OTF2_EvtWriter_CallingContextLeave>(time, contexts_->leave());
    } else {
        write<OTF2_EvtWriter_Leave>(time, stack_.back().function);
    }
    stack_.pop_back();
}

void Lane::expect_flush(Ticks start, Ticks stop) {
    flush_start_ = std::min(flush_start_, start);
    flush_stop_ = stop;
    next_due_ = std::min(next_due_, start);
}

void Lane::expect_sample(const Sample& sample) {
    constexpr std::size_t most_waiting = std::size_t{1} << 17;
    if (!contexts_) return;
    if (samples_.size() == most_waiting) thin_samples();
    samples_.push_back(sample);
    next_due_ = std::min(next_due_, sample.time);
}

// In a call that lasts for hours, every other sample stands for two.
void Lane::thin_samples() {
    const std::size_t kept = samples_.size() / 2;
    for (std::size_t index = 0; index < kept; ++index) {
        Sample both = samples_[2 * index + 1];
        both.cpu_ns += samples_[2 * index].cpu_ns;
        both.is_one_period = false;
        samples_[index] = both;
    }
    samples_.resize(kept);
}

void Lane::write_due(Ticks time) {
    for (; !samples_.empty() && samples_.front().time <= time; samples_.pop_front()) {
        if (flush_start_ < samples_.front().time) write_flush();
        write_sample(samples_.front());
    }
    if (flush_start_ <= time && flush_start_ != never) write_flush();
    next_due_ = std::min(flush_start_, samples_.empty() ? never : samples_.front().time);
}

// The lane's own attributes are for the record that made the sample due.
void Lane::write_sample(const Sample& sample) {
    std::unique_ptr<OTF2_AttributeList, DeleteList> weight;
    if (!sample.is_one_period) {
        weight.reset(OTF2_AttributeList_New());
        check(OTF2_AttributeList_AddUint64(
            weight.get(), static_cast<OTF2_AttributeRef>(Attribute::cpu_time), sample.cpu_ns));
    }
    const auto [context, distance] = contexts_->sample(sample.path);
    check(OTF2_EvtWriter_CallingContextSample(writer_, weight.get(), advance_to(sample.time),
                                              context, distance, sample.timer));
}

void Lane::end_thread() {
    write_samples();
    if (contexts_) contexts_->forget_previous();
}

void Lane::write_flush() {
    const Ticks start = advance_to(std::exchange(flush_start_, never));
    check(OTF2_EvtWriter_BufferFlush(writer_, nullptr, start, std::max(start, flush_stop_)));
}

void Lane::close() {
    if (is_open()) archive_.close_events(std::exchange(writer_, nullptr));
}

}  // namespace trace_run::output
