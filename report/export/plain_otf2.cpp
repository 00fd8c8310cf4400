#include "report/export/plain_otf2.hpp"

#include <algorithm>

#include "report/export/export.hpp"
#include "support/progress.hpp"

namespace trace_run::report {
namespace {

void copy_properties(OTF2_Reader* from, archive::Archive& to) {
    std::uint32_t count = 0;
    char** names = nullptr;
    if (OTF2_Reader_GetPropertyNames(from, &count, &names) != OTF2_SUCCESS) return;
    const std::unique_ptr<void, void (*)(void*)> owner(static_cast<void*>(names), std::free);
    for (const char* name : std::span(names, count)) {
        char* value = nullptr;
        if (OTF2_Reader_GetProperty(from, name, &value) != OTF2_SUCCESS) continue;
        const std::unique_ptr<char, void (*)(void*)> owned(value, std::free);
        // What readers rely on is all switches.
        const std::string_view text = value;
        if (text == "true" || text == "false") to.set_property(name, text == "true");
    }
}

// Leaving these out would leave messages without their partners.
void note_what_scalasca_lacks(const PlainCopy& copy, Trace& trace) {
    const std::vector<Communicator>& all = copy.from.definitions.communicators;
    if (std::any_of(all.begin(), all.end(),
                    [](const Communicator& one) { return one.remote != none; })) {
        trace.note("the trace has inter-communicators, which Scalasca 2.6 does not know");
    }
    if (copy.has_mpi_on_other_threads) {
        trace.note("several threads of a rank call MPI, which Scalasca 2.6 cannot analyse");
    }
}

}  // namespace

void export_otf2(Input& input, const Request& request, const std::string& path) {
    const std::string& anchor = input.trace().anchor();
    const bool is_host_only = request.has("--host-only");
    Archive from(anchor);
    archive::Archive to(path);
    const Definitions& defs = from.definitions;
    PlainCopy copy{from, to, {}, std::vector<std::uint64_t>(defs.locations.size())};
    for (const Location& location : defs.locations) {
        copy.is_kept.push_back(!is_host_only || location.kind == Location::Kind::thread);
        copy.keeps_all &= copy.is_kept.back();
    }
    support::Progress progress("exporting", defs.locations.size(), "locations");
    for (Index location = 0; location < defs.locations.size(); ++location, progress.advance()) {
        if (copy.is_kept[location]) copy_events(copy, location);
    }
    to.begin_definitions(defs.locations.size());
    for (Index location = 0; location < defs.locations.size(); ++location) {
        if (copy.is_kept[location])
            to.close_definitions(to.open_definitions(defs.locations[location].id));
    }
    copy_definitions(copy, anchor.substr(0, anchor.rfind('.')) + ".def");
    copy_properties(from.reader(), to);
    to.close();
    if (is_host_only) note_what_scalasca_lacks(copy, input.trace());
}

}  // namespace trace_run::report
