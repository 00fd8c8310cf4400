// The events as text, in the order of time.
#include <fmt/core.h>

#include "report/cells.hpp"
#include "report/reading/event_text.hpp"
#include "report/report.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

class Lister final : public Visitor {
public:
    Lister(Trace& trace, const Request& request)
        : trace_(trace),
          defs_(trace.definitions()),
          for_people_(request.format == support::Format::table),
          most_rows_(request.top.value_or(0)),
          stream_({{"", "Time (s)", support::Unit::number},
                   {"", "Location"},
                   {"time_ns", ""},
                   {"rank", ""},
                   {"location", ""},
                   {"event", "Event"},
                   {"name", "Name"},
                   {"", "Details"},
                   {"depth", ""},
                   {"duration_ns", ""},
                   {"site", ""},
                   {"peer", ""},
                   {"tag", ""},
                   {"bytes", ""},
                   {"bytes_received", ""},
                   {"id", ""},
                   {"communicator", ""},
                   {"value", ""},
                   {"attributes", ""}},
                  request.format) {}

    void enter(const Lane& lane, const Call& call) override {
        list(lane, {.time = lane.now, .kind = Kind::enter, .ref = call.region}, &call);
    }
    void leave(const Lane& lane, const Call& call) override {
        list(lane, {.time = lane.now, .kind = Kind::leave, .ref = call.region}, &call);
    }
    void record(const Lane& lane, const Event& event) override { list(lane, event, nullptr); }

    void finish() { stream_.finish(has_more_ ? "There are more; --top 0 shows all." : ""); }

private:
    void list(const Lane& lane, const Event& event, const Call* call) {
        if (event.time < trace_.selection().from) return;
        if (event.time >= trace_.selection().to) return trace_.stop();
        has_more_ = most_rows_ != 0 && rows_++ >= most_rows_;
        if (has_more_) return trace_.stop();

        const EventFields fields = fields_of(event, defs_);
        const std::size_t depth = lane.stack.size() - (call != nullptr ? 1 : 0);
        const bool has_site = event.kind == Kind::enter && !defs_.regions[event.ref].is_program;
        const std::string site = has_site ? trace_.paths().site(call->path) : "";
        const std::string communicator = communicator_name(fields.communicator, defs_);
        const std::string attributes = attributes_of(lane);
        const bool is_leave = event.kind == Kind::leave;
        const Time duration = is_leave ? call->leave - call->enter : 0;

        std::string details;
        const auto say = [&](std::string_view label, const auto& value) {
            if (for_people_)
                details += fmt::format("{}{}{}", details.empty() ? "" : ", ", label, value);
        };
        if (!site.empty()) say("from ", site);
        if (is_leave) say("took ", support::human_duration(duration));
        if (fields.peer) say(peer_label(event.kind), *fields.peer);
        if (fields.tag) say("tag ", *fields.tag);
        if (!fields.value.empty()) say("", fields.value);
        if (fields.bytes)
            say(fields.bytes_received ? "sent " : "", support::human_bytes(*fields.bytes));
        if (fields.bytes_received) say("received ", support::human_bytes(*fields.bytes_received));
        if (fields.id) say("id ", *fields.id);
        if (!communicator.empty()) say("on ", communicator);
        if (!attributes.empty()) say("", attributes);

        const std::string_view name = subject_of(event, defs_);
        stream_.add({for_people_ ? seconds(event.time) : "",
                     for_people_ ? defs_.describe(lane.location) : "", event.time,
                     defs_.rank_of(lane.location), defs_.locations[lane.location].id,
                     name_of(event), for_people_ ? indented(name, depth) : text_cell(name),
                     std::move(details), depth, is_leave ? duration : support::Cell(),
                     text_cell(site), fields.peer, fields.tag, fields.bytes, fields.bytes_received,
                     fields.id, text_cell(communicator), text_cell(fields.value),
                     text_cell(attributes)});
    }

    [[nodiscard]] std::string attributes_of(const Lane& lane) const {
        std::string text;
        for (const Event& each : lane.attributes) {
            text += fmt::format("{}{}={}", text.empty() ? "" : ", ", subject_of(each, defs_),
                                value_text(each, defs_));
        }
        return text;
    }

    static std::string_view peer_label(Kind kind) {
        if (kind == Kind::collective_end || kind == Kind::collective_complete) return "root ";
        return kind == Kind::receive || kind == Kind::rma_get ? "from rank " : "to rank ";
    }

    static std::string seconds(Time time) {
        constexpr Time second = 1'000'000'000;
        return fmt::format("{}{}.{:09}", time < 0 ? "-" : "", std::abs(time) / second,
                           std::abs(time) % second);
    }

    static std::string indented(std::string_view name, std::size_t depth) {
        constexpr std::size_t deepest_shown = 16;
        return name.empty() ? "" : std::string(std::min(depth, deepest_shown), ' ').append(name);
    }

    Trace& trace_;
    const Definitions& defs_;
    bool for_people_;
    std::size_t most_rows_;
    std::size_t rows_ = 0;
    bool has_more_ = false;
    support::TableStream stream_;
};

void list_events(Input& input, const Request& request) {
    Lister lister(input.trace(), request);
    input.trace().read(Trace::Order::time, Trace::Scope::chosen, {&lister});
    lister.finish();
}

}  // namespace

const Report trace_report{
    .name = "trace",
    .summary = "The events as text, in the order of time",
    .write = list_events,
};

}  // namespace trace_run::report
