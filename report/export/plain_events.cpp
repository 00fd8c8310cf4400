// A sampled function is entered at the first record that has it on its path, and left at the first
// that has not.
#include <algorithm>

#include "report/export/plain_otf2.hpp"
#include "support/error.hpp"

// Traces of older tools have records that OTF2 no longer recommends.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace trace_run::report {
namespace {

class EventCopier {
public:
    EventCopier(PlainCopy& copy, Index location)
        : copy_(copy),
          defs_(copy.from.definitions),
          location_(location),
          writer_(copy.to.open_events(defs_.locations[location].id)) {}

    template <auto write, class... Fields>
    void plain(OTF2_AttributeList* attributes, Fields... fields) {
        if (attributes != nullptr && !copy_.keeps_all) drop_dangling(attributes);
        archive::check(write(writer_, attributes, time_, fields...));
        ++copy_.event_counts[location_];
    }

    // For the records after which no function of the thread is running.
    template <auto write, class... Fields>
    void ending(OTF2_AttributeList* attributes, Fields... fields) {
        show({});
        plain<write>(attributes, fields...);
    }

    void enter(OTF2_AttributeList* attributes, std::uint32_t id, std::uint32_t /*distance*/) {
        const Index context = context_of(id);
        const Index region = defs_.contexts[context].region;
        show(functions_within_call(context, true));
        plain<OTF2_EvtWriter_Enter>(attributes, defs_.regions[region].id);
        stack_.push_back(region);
        calls_.push_back({context, stack_.size()});
        copy_.has_mpi_on_other_threads |=
            defs_.regions[region].is_mpi && !defs_.is_main_thread(location_);
    }

    void leave(OTF2_AttributeList* attributes, std::uint32_t /*id*/) {
        if (calls_.empty()) return;
        show({});
        plain<OTF2_EvtWriter_Leave>(attributes, defs_.regions[stack_.back()].id);
        stack_.pop_back();
        calls_.pop_back();
    }

    void sample(OTF2_AttributeList* /*attributes*/, std::uint32_t id, std::uint32_t /*distance*/,
                std::uint32_t /*generator*/) {
        const Index context = context_of(id);
        // A call that has no records of its own must not look like one that has.
        show(functions_within_call(context,
                                   defs_.regions[defs_.contexts[context].region].api != "user"));
    }

    void finish() {
        show({});
        copy_.to.close_events(writer_);
    }

    template <auto method, class... Fields>
    static OTF2_CallbackCode on(std::uint64_t /*location*/, std::uint64_t time,
                                std::uint64_t /*position*/, void* self,
                                OTF2_AttributeList* attributes, Fields... fields) {
        auto& copier = *static_cast<EventCopier*>(self);
        // The correction of clocks rounds.
        copier.time_ = std::max(copier.time_, time);
        return copier.copy_.guard([&] { method(copier, attributes, fields...); });
    }

private:
    struct OpenCall {
        Index context;
        std::size_t height;  // of the stack, with it
    };

    // Score-P's calls of CUDA name their streams.
    void drop_dangling(OTF2_AttributeList* attributes) const {
        for (std::uint32_t index = OTF2_AttributeList_GetNumberOfElements(attributes);
             index-- > 0;) {
            OTF2_AttributeRef id = 0;
            OTF2_Type type = OTF2_TYPE_NONE;
            OTF2_AttributeValue value{};
            OTF2_AttributeList_GetAttributeByIndex(attributes, index, &id, &type, &value);
            if (type == OTF2_TYPE_LOCATION_GROUP ||
                (type == OTF2_TYPE_LOCATION && !copy_.keeps(value.locationRef))) {
                OTF2_AttributeList_RemoveAttribute(attributes, id);
            }
        }
    }

    [[nodiscard]] Index context_of(std::uint32_t id) const {
        const Index context = copy_.from.ids.contexts[id];
        if (context == none)
            refuse_damaged(copy_.from.event_file(location_),
                           "it names a calling context that is not defined");
        return context;
    }

    [[nodiscard]] std::size_t depth_of(Index context) const {
        std::size_t depth = 0;
        for (; context != none; context = defs_.contexts[context].parent) ++depth;
        return depth;
    }

    // The regions from the innermost open call down to `context`, with the inlined ones.
    const std::vector<Index>& functions_within_call(Index context, bool without_last) {
        const Index host = calls_.empty() ? none : calls_.back().context;
        const auto [entry, is_new] =
            known_.try_emplace((std::uint64_t{host} << 32 | context) * 2 + (without_last ? 1 : 0));
        std::vector<Index>& regions = entry->second;
        if (!is_new) return regions;
        std::size_t real_frames = depth_of(context) - std::min(depth_of(context), depth_of(host));
        Index frame = defs_.contexts[context].whole;
        if (without_last && real_frames != 0) {
            // What the call itself called is in the whole path too.
            while (frame != none &&
                   defs_.contexts[frame].region != defs_.contexts[context].region) {
                frame = defs_.contexts[frame].parent;
            }
            if (frame != none) frame = defs_.contexts[frame].parent;
            --real_frames;
        }
        for (; frame != none && real_frames != 0; frame = defs_.contexts[frame].parent) {
            const Context& own = defs_.contexts[frame];
            if (defs_.regions[own.region].api == "user") regions.push_back(own.region);
            real_frames -= own.is_inlined ? 0 : 1;
        }
        std::reverse(regions.begin(), regions.end());
        return regions;
    }

    // Makes these the regions that are open within the innermost call.
    void show(const std::vector<Index>& regions) {
        const auto first =
            stack_.begin() + static_cast<std::ptrdiff_t>(calls_.empty() ? 0 : calls_.back().height);
        const auto [old, fresh] =
            std::mismatch(first, stack_.end(), regions.begin(), regions.end());
        for (auto count = stack_.end() - old; count > 0; --count, stack_.pop_back()) {
            plain<OTF2_EvtWriter_Leave>(nullptr, defs_.regions[stack_.back()].id);
        }
        for (const Index region : std::span(fresh, regions.end())) {
            plain<OTF2_EvtWriter_Enter>(nullptr, defs_.regions[region].id);
            stack_.push_back(region);
        }
    }

    PlainCopy& copy_;
    const Definitions& defs_;
    Index location_;
    OTF2_EvtWriter* writer_;
    std::uint64_t time_ = 0;
    std::vector<Index> stack_;  // of regions
    std::vector<OpenCall> calls_;
    std::unordered_map<std::uint64_t, std::vector<Index>> known_;
};

// What a later OTF2 has added cannot be written.
OTF2_ErrorCode OTF2_EvtWriter_Unknown(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp) {
    throw support::Error("the trace has records that this OTF2 library does not know");
}

const OTF2_EvtReaderCallbacks* copying_callbacks() {
    OTF2_EvtReaderCallbacks* callbacks = OTF2_EvtReaderCallbacks_New();
#define HANDLE(Record, ...)                                                  \
    OTF2_EvtReaderCallbacks_Set##Record##Callback(                           \
        callbacks, EventCopier::on<[](EventCopier& copier, auto... fields) { \
            copier.__VA_ARGS__(fields...);                                   \
        }>);
#define ON(Record, ...) HANDLE(Record, plain<OTF2_EvtWriter_##Record>)
#define OTHER ON
#include "report/reading/records.inc"
    HANDLE(CallingContextEnter, enter)
    HANDLE(CallingContextLeave, leave)
    HANDLE(CallingContextSample, sample)
    HANDLE(ThreadEnd, ending<OTF2_EvtWriter_ThreadEnd>)
    HANDLE(ProgramEnd, ending<OTF2_EvtWriter_ProgramEnd>)
    HANDLE(MeasurementOnOff, ending<OTF2_EvtWriter_MeasurementOnOff>)
#undef OTHER
#undef ON
#undef HANDLE
    return callbacks;
}

}  // namespace

void copy_events(PlainCopy& copy, Index location) {
    static const OTF2_EvtReaderCallbacks* const callbacks = copying_callbacks();
    EventCopier copier(copy, location);
    if (const EventFiles::Open opened = copy.files.open(location)) {
        const Location& place = copy.from.definitions.locations[location];
        const std::string file = copy.from.event_file(location);
        const Reading reading(file);
        OTF2_EvtReader* reader = opened.get();
        OTF2_EvtReader_SetCallbacks(reader, callbacks, &copier);
        // No record is shorter than a byte; a damaged file may be read for ever.
        const std::uint64_t most = std::filesystem::file_size(file);
        std::uint64_t read = 0;
        const OTF2_ErrorCode status = OTF2_EvtReader_ReadEvents(reader, most, &read);
        if (copy.failure) std::rethrow_exception(copy.failure);
        const bool lacks_events =
            read < place.declared_events && place.declared_events != OTF2_UNDEFINED_UINT64;
        reading.check(status == OTF2_SUCCESS && read < most && !lacks_events,
                      fmt::format("at event {}", read));
    }
    copier.finish();
}

}  // namespace trace_run::report
