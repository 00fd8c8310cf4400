#include "report/reading/decoder.hpp"

#include <otf2/OTF2_Reader.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>

#include "report/reading/event_files.hpp"
#include "support/error.hpp"

namespace trace_run::report {
namespace {

using support::Error;
using Ref = std::uint32_t;
using Word = std::uint64_t;

// A posted receive learns its envelope from a completion that is at most this many events later.
constexpr std::size_t lookahead = 1024;
constexpr Time clock_rounding = 1000;
constexpr Time farthest_time = Time{1} << 56;  // two years, and safe to sum over

consteval std::uint8_t other_record(std::string_view name) {
    std::uint8_t index = 0;
    while (other_record_names[index] != name) ++index;
    return index;
}

[[noreturn, gnu::noinline]] void refuse_undefined(const char* kind, Word id) {
    throw Error("{} {} is used but not defined", kind, id);
}

[[gnu::always_inline]] inline Index defined(const IdMap& map, Word id, const char* kind) {
    const Index index = map[id];
    if (index == none) refuse_undefined(kind, id);
    return index;
}

class Decoder final : public EventSource {
public:
    Decoder(const Archive& archive, Index location, EventFiles::Open reader);
    std::span<const Event> next() override;

    // Appends the event, has `fill` complete it from the record's fields, and adds the attributes.
    template <Kind kind, auto fill, class... Fields>
    static OTF2_CallbackCode on(Word, Word ticks, Word, void* self, OTF2_AttributeList* attributes,
                                Fields... fields) {
        auto& decoder = *static_cast<Decoder*>(self);
        try {
            const std::size_t at = decoder.events_.size();
            (decoder.*fill)(decoder.start(kind, ticks), fields...);
            if (OTF2_AttributeList_GetNumberOfElements(attributes) != 0) {
                decoder.add_attributes(at, attributes);
            }
            return OTF2_CALLBACK_SUCCESS;
        } catch (...) {
            Reading::keep_exception();
            return OTF2_CALLBACK_INTERRUPT;
        }
    }

    template <std::uint8_t name, class... Fields>
    static OTF2_CallbackCode on_other(Word location, Word ticks, Word position, void* self,
                                      OTF2_AttributeList* attributes, Fields...) {
        return on<Kind::other, &Decoder::named>(location, ticks, position, self, attributes, name);
    }

    void bare(Event&) {}
    void named(Event& event, std::uint8_t name) { event.detail = name; }
    void region(Event& event, Ref id) { event.ref = defined(ids_.regions, id, "region"); }

    void context_leave(Event& event, Ref id) {
        event.tag = defined(ids_.contexts, id, "calling context");
        event.ref = defs_.contexts[event.tag].region;
    }

    // Score-P puts the line of a call in the caller's context.
    void context_enter(Event& event, Ref id, std::uint32_t) {
        context_leave(event, id);
        const Context& own = defs_.contexts[event.tag];
        const bool has_line = own.source != none && defs_.sources[own.source].line != 0;
        event.peer =
            has_line || own.parent == none ? own.source : defs_.contexts[own.parent].source;
    }

    void sample(Event& event, Ref id, std::uint32_t distance, Ref generator) {
        event.ref = defs_.contexts[defined(ids_.contexts, id, "calling context")].whole;
        event.tag = distance;
        const Index source = ids_.generators[generator];
        event.amount = source == none ? 0 : defs_.sample_periods[source];
    }

    void message(Event& event, std::uint32_t rank, Ref comm, std::uint32_t tag, Word bytes) {
        event.ref = ids_.communicators[comm];
        event.peer = member(event.ref, rank);
        event.tag = tag;
        event.amount = bytes;
    }

    void requested(Event& event, std::uint32_t rank, Ref comm, std::uint32_t tag, Word bytes,
                   Word id) {
        message(event, rank, comm, tag, bytes);
        event.id = id;
        event.detail = 1;
        if (event.kind == Kind::receive) complete_post(event);
    }

    void posted(Event& event, Word id) {
        event.id = id;
        posts_.emplace_back(id, events_.size() - 1);
    }

    void request(Event& event, Word id) { event.id = id; }

    void collective(Event& event, OTF2_CollectiveOp operation, Ref comm, std::uint32_t root,
                    Word sent, Word received) {
        event.detail = operation;
        event.ref = ids_.communicators[comm];
        event.peer = root == OTF2_COLLECTIVE_ROOT_SELF ? main_thread_ : member(event.ref, root);
        event.amount = sent;
        event.extra = received;
    }

    void requested_collective(Event& event, OTF2_CollectiveOp operation, Ref comm,
                              std::uint32_t root, Word sent, Word received, Word id) {
        collective(event, operation, comm, root, sent, received);
        event.id = id;
    }

    void rma_done(Event& event, Ref window, Word id) {
        event.ref = ids_.windows[window];
        event.id = id;
    }

    void rma(Event& event, Ref window, std::uint32_t remote, Word bytes, Word id) {
        rma_done(event, window, id);
        if (event.ref != none) event.peer = member(defs_.windows[event.ref].communicator, remote);
        (event.kind == Kind::rma_get ? event.extra : event.amount) = bytes;
    }

    void atomic(Event& event, Ref window, std::uint32_t remote, OTF2_RmaAtomicType, Word sent,
                Word received, Word id) {
        rma(event, window, remote, sent, id);
        event.extra = received;
    }

    void handle(Event& event, Ref id) { event.ref = ids_.handles[id]; }
    void opened(Event& event, Ref id, OTF2_IoAccessMode, Ref, Ref) { handle(event, id); }
    void duplicated(Event& event, Ref, Ref id, Ref) { handle(event, id); }
    void deleted(Event& event, OTF2_IoParadigmRef, Ref file) { event.ref = ids_.files[file]; }
    void io_cancelled(Event& event, Ref id, Word matching) { io_end(event, id, 0, matching); }

    void seek(Event& event, Ref id, std::int64_t, OTF2_IoSeekOption, Word offset) {
        io_end(event, id, offset, 0);
    }

    void io_begin(Event& event, Ref id, OTF2_IoOperationMode mode, Ref, Word bytes, Word matching) {
        io_end(event, id, bytes, matching);
        event.detail = mode;
    }

    void io_end(Event& event, Ref id, Word bytes, Word matching) {
        handle(event, id);
        event.amount = bytes == OTF2_UNDEFINED_UINT64 ? 0 : bytes;
        event.id = matching;
    }

    void lock(Event& event, OTF2_Paradigm model, std::uint32_t id, std::uint32_t order) {
        event.detail = model;
        event.id = id;
        event.extra = order;
    }

    void omp_lock(Event& event, std::uint32_t id, std::uint32_t order) {
        lock(event, OTF2_PARADIGM_OPENMP, id, order);
    }

    void team(Event& event, Ref comm) { event.ref = ids_.communicators[comm]; }

    void thread(Event& event, Ref comm, Word sequence) {
        team(event, comm);
        event.id = sequence;
    }

    void metric(Event& event, Ref id, std::uint8_t count, const OTF2_Type* types,
                const OTF2_MetricValue* values) {
        const Index first = defined(ids_.metrics, id, "metric");
        if (count == 0 || first + count > defs_.metrics.size()) {
            throw Error("metric {} has {} values", id, count);
        }
        const Time time = event.time;
        events_.pop_back();
        for (std::uint8_t at = 0; at < count; ++at) {
            Event value{.time = time, .kind = Kind::metric, .ref = first + at, .tag = at};
            set_value(value, types[at], {.uint64 = values[at].unsigned_int});
            events_.push_back(value);
        }
    }

    void natural_parameter(Event& event, Ref id, Word value) {
        event.ref = defined(ids_.parameters, id, "parameter");
        event.amount = value;
    }

    void integer_parameter(Event& event, Ref id, std::int64_t value) {
        natural_parameter(event, id, 0);
        set_value(event, OTF2_TYPE_INT64, {.int64 = value});
    }

    void string_parameter(Event& event, Ref id, Ref value) {
        natural_parameter(event, id, 0);
        set_value(event, OTF2_TYPE_STRING, {.stringRef = value});
    }

    void switched(Event& event, OTF2_MeasurementMode mode) {
        if (mode == OTF2_MEASUREMENT_OFF) event.kind = Kind::recording_off;
    }

    void flush(Event& event, Word stop) {
        event.amount = std::clamp<Time>(archive_.clock.time(stop) - event.time, 0, farthest_time);
    }

    void program(Event& event, Ref name, std::uint32_t, const Ref*) {
        event.ref = ids_.strings[name];
    }

    void ended(Event& event, std::int64_t status) {
        event.amount = static_cast<Word>(status);
        event.detail = status != OTF2_UNDEFINED_INT64;
    }

private:
    [[gnu::always_inline]] Event& start(Kind kind, Word ticks) {
        const Time time = archive_.clock.time(ticks);
        if (time < latest_ - clock_rounding || time > farthest_time) refuse_time(time);
        latest_ = std::max(latest_, time);
        events_.push_back({.time = latest_, .kind = kind});
        return events_.back();
    }

    [[noreturn]] void refuse_time(Time time) const {
        throw Error("its time, {} ns, cannot follow {} ns", time, std::max<Time>(latest_, 0));
    }

    [[nodiscard]] Index member(Index communicator, std::uint32_t rank);
    void set_value(Event& event, OTF2_Type type, OTF2_AttributeValue value) const;
    void add_attributes(std::size_t at, OTF2_AttributeList* attributes);
    void complete_post(const Event& receive);
    void read_more();

    const Archive& archive_;
    const Definitions& defs_;
    const Ids& ids_;
    Index location_;
    Index main_thread_;
    Index site_attribute_;
    Index weight_attribute_;
    std::string file_;
    Word file_bytes_ = 0;
    EventFiles::Open reader_;
    std::vector<Event> events_;
    std::size_t handed_out_ = 0;
    std::vector<std::pair<Word, std::size_t>> posts_;  // request, and place in events_
    std::unordered_map<Index, Index> far_sides_;       // of inter-communicators
    Time latest_ = -farthest_time;
    Word records_ = 0;
    bool at_end_ = false;
};

const OTF2_EvtReaderCallbacks* make_callbacks() {
    OTF2_EvtReaderCallbacks* all = OTF2_EvtReaderCallbacks_New();
#define ON(Record, kind, fill) \
    OTF2_EvtReaderCallbacks_Set##Record##Callback(all, Decoder::on<Kind::kind, &Decoder::fill>);
#define OTHER(Record, name) \
    OTF2_EvtReaderCallbacks_Set##Record##Callback(all, Decoder::on_other<other_record(name)>);
#include "report/reading/records.inc"
#undef ON
#undef OTHER
    return all;
}

Decoder::Decoder(const Archive& archive, Index location, EventFiles::Open reader)
    : archive_(archive),
      defs_(archive.definitions),
      ids_(archive.ids),
      location_(location),
      main_thread_(defs_.processes[defs_.locations[location].process].main_thread),
      site_attribute_(defs_.attribute("call site")),
      weight_attribute_(defs_.attribute("CPU time")),
      file_(archive.event_file(location)),
      reader_(std::move(reader)) {
    static const OTF2_EvtReaderCallbacks* const callbacks = make_callbacks();
    struct stat status {};
    if (stat(file_.c_str(), &status) == 0) file_bytes_ = status.st_size;
    OTF2_EvtReader_SetCallbacks(reader_.get(), callbacks, this);
}

Index Decoder::member(Index communicator, std::uint32_t rank) {
    if (communicator == none) return none;
    const Communicator& comm = defs_.communicators[communicator];
    if (comm.members == none) return rank == 0 ? main_thread_ : none;
    Index group = comm.names == none ? comm.members : comm.names;
    if (comm.remote != none && comm.names == none) {
        const auto [side, is_new] = far_sides_.try_emplace(communicator, comm.members);
        const std::vector<Index>& near = defs_.groups[comm.members];
        if (is_new && std::count(near.begin(), near.end(), main_thread_) != 0)
            side->second = comm.remote;
        group = side->second;
    }
    return rank < defs_.groups[group].size() ? defs_.groups[group][rank] : none;
}

void Decoder::set_value(Event& event, OTF2_Type type, OTF2_AttributeValue value) const {
    const auto set = [&event](ValueType as, auto amount) {
        event.detail = static_cast<std::uint8_t>(as);
        event.amount = static_cast<Word>(amount);
    };
    using enum ValueType;
    switch (type) {
        case OTF2_TYPE_UINT8: return set(natural, value.uint8);
        case OTF2_TYPE_UINT16: return set(natural, value.uint16);
        case OTF2_TYPE_UINT64: return set(natural, value.uint64);
        case OTF2_TYPE_INT8: return set(integer, std::int64_t{value.int8});
        case OTF2_TYPE_INT16: return set(integer, value.int16);
        case OTF2_TYPE_INT32: return set(integer, value.int32);
        case OTF2_TYPE_INT64: return set(integer, value.int64);
        case OTF2_TYPE_FLOAT: return set(real, std::bit_cast<Word>(double{value.float32}));
        case OTF2_TYPE_DOUBLE: return set(real, std::bit_cast<Word>(value.float64));
        case OTF2_TYPE_STRING: return set(string, ids_.strings[value.stringRef]);
        case OTF2_TYPE_LOCATION: return set(location, ids_.locations[value.locationRef]);
        case OTF2_TYPE_REGION: return set(ValueType::region, ids_.regions[value.regionRef]);
        case OTF2_TYPE_SOURCE_CODE_LOCATION: return set(source, ids_.sources[value.uint32]);
        default: return set(natural, value.uint32);
    }
}

void Decoder::add_attributes(std::size_t at, OTF2_AttributeList* attributes) {
    if (events_[at].kind == Kind::metric) at = events_.size() - 1;
    const std::uint32_t count = OTF2_AttributeList_GetNumberOfElements(attributes);
    for (std::uint32_t index = 0; index < count && index < lookahead; ++index) {
        Ref id = 0;
        OTF2_Type type = OTF2_TYPE_NONE;
        OTF2_AttributeValue value{};
        OTF2_AttributeList_PopAttribute(attributes, &id, &type, &value);
        Event attribute{.time = latest_, .kind = Kind::attribute, .ref = ids_.attributes[id]};
        if (attribute.ref == none) continue;
        if (attribute.ref == site_attribute_ && type == OTF2_TYPE_SOURCE_CODE_LOCATION &&
            events_[at].kind == Kind::enter) {
            events_[at].peer = ids_.sources[value.sourceCodeLocationRef];
            continue;
        }
        set_value(attribute, type, value);
        if (attribute.ref == weight_attribute_ && events_[at].kind == Kind::sample) {
            events_[at].amount = std::min<Word>(attribute.amount, farthest_time >> 16);
            continue;
        }
        events_.push_back(attribute);
        ++events_[at].attributes;
    }
}

void Decoder::complete_post(const Event& receive) {
    const auto found = std::find_if(posts_.rbegin(), posts_.rend(), [&receive](const auto& post) {
        return post.first == receive.id;
    });
    if (found == posts_.rend()) return;
    Event& post = events_[found->second];
    post.ref = receive.ref;
    post.peer = receive.peer;
    post.tag = receive.tag;
    post.amount = receive.amount;
    posts_.erase(std::next(found).base());
}

void Decoder::read_more() {
    const Reading reading(file_);
    Word read = 0;
    const OTF2_ErrorCode status = OTF2_EvtReader_ReadEvents(reader_.get(), 2 * lookahead, &read);
    records_ += read;
    if (status != OTF2_SUCCESS) reading.check(false, fmt::format("at event {}", records_));
    if (records_ > file_bytes_) refuse_damaged(file_, "its events never end");
    at_end_ = read < 2 * lookahead;
    // EZTrace declares too few, so more than declared is no fault.
    const Word declared = defs_.locations[location_].declared_events;
    if (at_end_ && records_ < declared && declared != OTF2_UNDEFINED_UINT64) {
        refuse_damaged(file_, fmt::format("it ends after {} of its {} events", records_, declared));
    }
}

std::span<const Event> Decoder::next() {
    events_.erase(events_.begin(), events_.begin() + static_cast<std::ptrdiff_t>(handed_out_));
    std::erase_if(posts_, [this](const auto& post) { return post.second < handed_out_; });
    for (auto& post : posts_) post.second -= handed_out_;
    if (!at_end_) read_more();
    handed_out_ = events_.size();
    for (const auto& post : posts_) {
        if (at_end_ || post.second + lookahead < events_.size()) continue;
        handed_out_ = post.second;
        break;
    }
    return {events_.data(), handed_out_};
}

}  // namespace

std::unique_ptr<EventSource> decode_events(EventFiles& files, Index location) {
    EventFiles::Open reader = files.open(location);
    if (!reader) return nullptr;
    return std::make_unique<Decoder>(files.archive(), location, std::move(reader));
}

}  // namespace trace_run::report
