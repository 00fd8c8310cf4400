// Copies all definitions but those of sampling, and of the locations that are left out.
#include <map>

#include "report/export/plain_otf2.hpp"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace trace_run::report {
namespace {

class DefinitionCopier {
public:
    explicit DefinitionCopier(PlainCopy& copy)
        : copy_(copy), writer_(copy.to.global_definitions()) {}

    template <auto write, class... Fields>
    void plain(Fields... fields) {
        archive::check(write(writer_, fields...));
    }

    // For a record whose first field is a location.
    template <auto write, class... Fields>
    void of_location(OTF2_LocationRef location, Fields... fields) {
        if (copy_.keeps(location)) plain<write>(location, fields...);
    }

    // Ids must have no gaps, so the groups are numbered anew.
    void location_group(OTF2_LocationGroupRef id, OTF2_StringRef name, OTF2_LocationGroupType type,
                        OTF2_SystemTreeNodeRef parent, OTF2_LocationGroupRef creator) {
        if (!copy_.keeps_all && type != OTF2_LOCATION_GROUP_TYPE_PROCESS) return;
        groups_.set(id, copy_.keeps_all ? id : group_count_++);
        plain<OTF2_GlobalDefWriter_WriteLocationGroup>(groups_[id], name, type, parent,
                                                       groups_[creator]);
    }

    void location_group_property(OTF2_LocationGroupRef id, OTF2_StringRef name, OTF2_Type type,
                                 OTF2_AttributeValue value) {
        if (groups_[id] == none) return;
        plain<OTF2_GlobalDefWriter_WriteLocationGroupProperty>(groups_[id], name, type, value);
    }

    void location(OTF2_LocationRef id, OTF2_StringRef name, OTF2_LocationType type,
                  std::uint64_t /*events*/, OTF2_LocationGroupRef group) {
        of_location<OTF2_GlobalDefWriter_WriteLocation>(
            id, name, type, copy_.event_counts[copy_.from.ids.locations[id]], groups_[group]);
    }

    // The members of a communicator's group count in its paradigm's list of locations.
    void group(OTF2_GroupRef id, OTF2_StringRef name, OTF2_GroupType type, OTF2_Paradigm paradigm,
               OTF2_GroupFlag flags, std::uint32_t count, const std::uint64_t* members) {
        std::vector<std::uint64_t> kept;
        std::vector<Index>& places = places_[paradigm];
        const bool is_world = type == OTF2_GROUP_TYPE_COMM_LOCATIONS;
        if (is_world) places.clear();
        for (const std::uint64_t member : std::span(members, count)) {
            if (is_world)
                places.push_back(copy_.keeps(member) ? static_cast<Index>(kept.size()) : none);
            if (is_world || type == OTF2_GROUP_TYPE_LOCATIONS) {
                if (copy_.keeps(member)) kept.push_back(member);
            } else if (type != OTF2_GROUP_TYPE_COMM_GROUP || member >= places.size()) {
                kept.push_back(member);
            } else if (places[member] != none) {
                kept.push_back(places[member]);
            }
        }
        plain<OTF2_GlobalDefWriter_WriteGroup>(
            id, name, type, paradigm, flags, static_cast<std::uint32_t>(kept.size()), kept.data());
    }

    void metric_recorder(OTF2_MetricRef metric, OTF2_LocationRef recorder) {
        if (copy_.keeps(recorder))
            plain<OTF2_GlobalDefWriter_WriteMetricClassRecorder>(metric, recorder);
    }

    void metric_instance(OTF2_MetricRef id, OTF2_MetricRef of, OTF2_LocationRef recorder,
                         OTF2_MetricScope scope_type, std::uint64_t scope) {
        const bool is_of_group = scope_type == OTF2_SCOPE_LOCATION_GROUP;
        if (copy_.keeps(recorder) &&
            (is_of_group ? groups_[scope] != none
                         : scope_type != OTF2_SCOPE_LOCATION || copy_.keeps(scope))) {
            return plain<OTF2_GlobalDefWriter_WriteMetricInstance>(
                id, of, recorder, scope_type, is_of_group ? groups_[scope] : scope);
        }
        // An empty class holds its id.
        plain<OTF2_GlobalDefWriter_WriteMetricClass>(
            id, std::uint8_t{0}, nullptr, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_ABSTRACT);
    }

    template <auto method, class... Fields>
    static OTF2_CallbackCode on(void* self, Fields... fields) {
        auto& copier = *static_cast<DefinitionCopier*>(self);
        return copier.copy_.guard([&] { method(copier, fields...); });
    }

private:
    PlainCopy& copy_;
    OTF2_GlobalDefWriter* writer_;
    IdMap groups_;  // of locations
    OTF2_LocationGroupRef group_count_ = 0;
    std::map<OTF2_Paradigm, std::vector<Index>> places_;
};

void set_copying_callbacks(OTF2_GlobalDefReaderCallbacks* callbacks) {
#define HANDLE(Record, ...)                                                            \
    OTF2_GlobalDefReaderCallbacks_Set##Record##Callback(                               \
        callbacks, DefinitionCopier::on<[](DefinitionCopier& copier, auto... fields) { \
            copier.__VA_ARGS__(fields...);                                             \
        }>);
#define COPY(Record) HANDLE(Record, plain<OTF2_GlobalDefWriter_Write##Record>)
    // clang-format off
    COPY(ClockProperties) COPY(String) COPY(Attribute) COPY(Parameter) COPY(SourceCodeLocation)
    COPY(Paradigm) COPY(ParadigmProperty) COPY(Region) COPY(Callsite) COPY(Callpath)
    COPY(CallpathParameter) COPY(SystemTreeNode) COPY(SystemTreeNodeProperty)
    COPY(SystemTreeNodeDomain) COPY(MetricMember) COPY(MetricClass) COPY(Comm) COPY(InterComm)
    COPY(RmaWin) COPY(CartDimension) COPY(CartTopology) COPY(CartCoordinate) COPY(IoParadigm)
    COPY(IoRegularFile) COPY(IoDirectory) COPY(IoFileProperty) COPY(IoHandle)
    COPY(IoPreCreatedHandleState)
    HANDLE(LocationGroup, location_group)
    HANDLE(LocationGroupProperty, location_group_property)
    HANDLE(Location, location)
    HANDLE(LocationProperty, of_location<OTF2_GlobalDefWriter_WriteLocationProperty>)
    HANDLE(Group, group)
    HANDLE(MetricClassRecorder, metric_recorder)
    HANDLE(MetricInstance, metric_instance)
    // clang-format on
#undef COPY
#undef HANDLE
}

}  // namespace

void copy_definitions(PlainCopy& copy, const std::string& file) {
    const std::unique_ptr<OTF2_GlobalDefReaderCallbacks, void (*)(OTF2_GlobalDefReaderCallbacks*)>
        callbacks(OTF2_GlobalDefReaderCallbacks_New(), OTF2_GlobalDefReaderCallbacks_Delete);
    set_copying_callbacks(callbacks.get());
    DefinitionCopier copier(copy);
    const Reading reading(file);
    OTF2_Reader* reader = copy.from.reader();
    OTF2_GlobalDefReader* records = OTF2_Reader_GetGlobalDefReader(reader);
    reading.check(records != nullptr);
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, records, callbacks.get(), &copier);
    std::uint64_t read = 0;
    const OTF2_ErrorCode status = OTF2_Reader_ReadAllGlobalDefinitions(reader, records, &read);
    if (copy.failure) std::rethrow_exception(copy.failure);
    reading.check(status == OTF2_SUCCESS);
    OTF2_Reader_CloseGlobalDefReader(reader, records);
}

}  // namespace trace_run::report
