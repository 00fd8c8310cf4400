#include "output/convert/conversion.hpp"

#include <algorithm>

namespace trace_run::output {
namespace {

using journal::BlockKind;

constexpr std::size_t records_per_step = 256;

template <class Struct>
Struct struct_in(journal::Bytes block) {
    Struct object{};
    if (block.size() == sizeof object) std::memcpy(&object, block.data(), sizeof object);
    return object;
}

Fate::Kind fate_of(journal::Ending ending) {
    switch (ending) {
        case journal::Ending::exit: return Fate::Kind::exit;
        case journal::Ending::signal: return Fate::Kind::signal;
        case journal::Ending::abort: return Fate::Kind::abort;
        default: return Fate::Kind::unknown;
    }
}

bool has_function(const Part& part, std::string_view name) {
    for (std::uint32_t index = 0; index < part.functions.size(); ++index) {
        if (part.functions[index].name == name) return true;
    }
    return false;
}

}  // namespace

Conversion::Conversion(const JournalFiles& files, journal::Reader reader, Part& part,
                       std::optional<Foresight> foresight)
    : files_(files),
      reader_(std::move(reader)),
      part_(part),
      dictionary_(part, files.name()),
      writes_events_(foresight && foresight->window.from != never),
      context_{part, dictionary_, std::move(foresight).value_or(Foresight{})},
      first_thread_(next_index(part.summary.contents.threads)) {}

Stream& Conversion::stream(std::uint32_t number) {
    return streams_.try_emplace(number, context_, number, writes_events_).first->second;
}

void Conversion::mind_damage() {
    dictionary_.process().losses.malformed = true;
    context_.has_lost_communication = true;
}

void Conversion::read_process_state(journal::Bytes block) {
    const auto state = struct_in<journal::ProcessState>(block);
    Process& process = dictionary_.process();
    Clock& clock = part_.summary.outline.clock;
    clock.extend(state.first_clock);
    clock.extend(state.last_clock);
    if (process.start == 0) process.start = state.first_clock.ticks;  // its Image was lost
    process.end =
        state.end_time != 0 ? state.end_time : std::max(state.last_clock.ticks, state.seen_alive);
    is_end_undated_ = state.end_time == 0 && !is_running_;
    if (const std::optional<journal::ClockPoint> now = files_.read_clocks()) {
        // Long afterwards, the machine may have been suspended in between.
        constexpr std::uint64_t recent_ns = 10'000'000'000;
        if (is_running_ || now->monotonic_ns - state.last_clock.monotonic_ns < recent_ns) {
            clock.extend(*now);
        }
        if (is_running_) process.end = now->ticks;
    }
    if (!writes_events_) context_.foresight.ns_per_tick = clock.ns_per_tick();
    process.fate = {fate_of(state.ending), state.status, process.end};
    ending_stream_ = state.ending_stream;
    process.losses.stop = state.stop;
    process.losses.stop_errno = state.stop_errno;
    process.losses.stop_time = state.stop_time;
    process.losses.calls = state.lost_calls;
    process.heap = {state.peak_heap_bytes, state.heap_bytes, state.heap_blocks};
}

void Conversion::read(const journal::Block& block) {
    if (block.after_gap) mind_damage();
    if (block.kind == BlockKind::process) return read_process_state(block.payload);
    if (block.kind == BlockKind::end) {
        if (dictionary_.process().fate.time == 0) read_process_state(block.payload);
        has_ended_ = true;
    } else if (block.stream == 0) {
        if (block.kind != BlockKind::records || !dictionary_.read(block.payload)) mind_damage();
    } else if (block.kind == BlockKind::totals) {
        stream(block.stream).read_totals(block.payload);
    } else if (block.kind == BlockKind::thread) {
        const auto state = struct_in<journal::ThreadState>(block.payload);
        Stream& ended = stream(block.stream);
        if (is_end_undated_ && state.end_time == 0) {
            last_states_[block.stream] = state;
            return;
        }
        ended.end(state, dictionary_.process().end);
        streams_.erase(block.stream);
    } else if (block.kind == BlockKind::records && writes_events_) {
        reading_ = &stream(block.stream);
        if (block.after_gap) reading_->mind_gap();
        chunk_ = journal::Decoder(block.payload);
    }
}

bool Conversion::step() {
    if (reading_ != nullptr) {
        if (reading_->read_events(chunk_, records_per_step)) return true;
        if (chunk_.failed()) {
            mind_damage();
            reading_->mind_gap();
        }
        reading_ = nullptr;
    }
    const std::optional<journal::Block> block = has_ended_ ? std::nullopt : reader_.next();
    // What was lost may have been a stream's last chunk, after which no gap shows.
    if (reader_.skipped_bytes() != 0) context_.has_lost_communication = true;
    if (block) read(*block);
    return block.has_value();
}

// A process that was killed has lived at least until the last thing that any thread recorded.
void Conversion::end_streams() {
    Ticks end = dictionary_.process().end;
    for (const Thread& thread : std::span(part_.summary.contents.threads).subspan(first_thread_))
        end = std::max(end, thread.end);
    for (auto& [number, open] : streams_) end = std::max(end, open.latest(last_states_[number]));
    for (; !streams_.empty(); streams_.erase(streams_.begin())) {
        auto& [number, open] = *streams_.begin();
        open.end(last_states_[number], end);
    }
}

bool Conversion::finish(bool is_running) {
    is_running_ = is_running;
    while (step()) {
    }
    std::vector<Thread>& threads = part_.summary.contents.threads;
    end_streams();

    Process& process = dictionary_.process();
    process.end = std::max(process.end, process.start);
    for (Thread& thread : std::span(threads).subspan(first_thread_)) {
        thread.end = std::max(thread.end, thread.start);
        process.end = std::max(process.end, thread.end);
    }
    if (first_thread_ < threads.size()) dictionary_.tally_pauses(threads[first_thread_]);
    if (context_.foresight.census.is_taken)
        part_.summary.contents.mpi.census.value = context_.foresight.census;
    if (context_.foresight.trims.cuts_short) {
        part_.summary.outline.notes.emplace_back(
            "after its first pause, messages and collectives with ranks that never paused are "
            "shown as plain calls, since they could not be paired; pause on all ranks");
    }
    process.losses.unreadable_bytes = reader_.unreadable_bytes();
    process.losses.no_end = !has_ended_;
    Fate& fate = process.fate;
    if (is_running) fate.kind = Fate::Kind::running;
    if (fate.kind == Fate::Kind::unknown) fate.time = process.end;
    if (ending_stream_ != 0) fate.thread = dictionary_.thread(ending_stream_).index;
    fate.finalized =
        has_function(part_, "MPI_Finalize") || has_function(part_, "MPI_Session_finalize");

    const Ticks stop =
        process.losses.stop != journal::Stop::none ? process.losses.stop_time : never;
    const Ticks last = std::min({process.end, context_.foresight.window.to, stop});
    end_program(context_, last);
    context_.gpu.finish(last);
    part_.summary.stamps = context_.stamps.finish();
    part_.summary.outline.lacks_thread_links |= writes_events_ && !context_.foresight.links_threads;

    const bool was_foreseen = context_.foresight.is_damaged || !process.losses.is_damaged();
    return was_foreseen && std::all_of(context_.begun_streams.begin(), context_.begun_streams.end(),
                                       [&](std::uint32_t begun) {
                                           return context_.created_streams.contains(begun);
                                       });
}

Summary survey(const JournalFiles& files, bool is_running) {
    Part part;
    journal::Reader reader = files.open();
    reader.skip_events();
    Conversion(files, std::move(reader), part, std::nullopt).finish(is_running);
    return part.finish();
}

Foresight foresee(const Summary& survey) {
    const Outline& outline = survey.outline;
    const Process& process = outline.processes.front();
    Foresight foresight{.command = {process.path},
                        .job_size = outline.rank.size,
                        .ns_per_tick = outline.clock.ns_per_tick(),
                        .window = process.window};
    if (!process.arguments.empty()) {
        foresight.command.insert(foresight.command.end(), process.arguments.begin() + 1,
                                 process.arguments.end());
    }
    if (outline.mode != journal::Mode::trace) foresight.window.from = never;
    foresight.is_damaged = process.losses.is_damaged() || process.losses.no_end;
    foresight.links_threads = !foresight.is_damaged && !outline.windowed;
    return foresight;
}

}  // namespace trace_run::output
