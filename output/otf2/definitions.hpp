// Writes an archive's global definitions as they are first needed, each once.
#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "archive/archive.hpp"
#include "output/interner.hpp"
#include "output/summary.hpp"

namespace trace_run::output {

using archive::Archive;
using archive::check;

struct ClockProperties {
    std::uint64_t ticks_per_second = 0;
    Ticks start = 0;
    Ticks end = 0;
    std::uint64_t start_unix_ns = 0;
};

struct Routine;

struct SourcePlace {
    std::string file;  // without debug information, the function or the module and offset
    std::uint32_t line = 0;
};

class Definitions {
public:
    Definitions(Archive& archive, const ClockProperties& clock);

    // Any of OTF2's writers of global definitions.
    template <auto Write, class... Fields>
    void write(Fields... fields) {
        check(Write(writer_, fields...));
    }

    OTF2_StringRef string(std::string_view text);
    OTF2_SystemTreeNodeRef node(const std::string& host);
    OTF2_SystemTreeNodeRef device(const std::string& host, std::string_view name);
    OTF2_RegionRef region(const Function& function);
    OTF2_RegionRef region(const Routine& routine);
    OTF2_RegionRef program_region(const std::vector<std::string>& command);
    OTF2_SourceCodeLocationRef place(const SourcePlace& place);
    OTF2_InterruptGeneratorRef timer(const Timer& timer);
    OTF2_MetricRef counter(std::string_view name);
    OTF2_IoFileRef file(const std::string& path);

    // Each of these writes its definitions at its first call.
    void need_paradigm(OTF2_Paradigm paradigm);
    void need_io_paradigms();
    void need_heap_metric();
    void need_gpu_memory_metric();

private:
    struct Region {
        OTF2_StringRef name;
        OTF2_StringRef canonical_name;
        OTF2_RegionRole role;
        OTF2_Paradigm paradigm;
        OTF2_StringRef file;
        std::uint32_t line = 0;
        OTF2_StringRef description = 0;

        auto operator<=>(const Region&) const = default;
    };

    OTF2_SystemTreeNodeRef add_node(OTF2_SystemTreeNodeRef parent, std::string_view name,
                                    std::string_view kind, OTF2_SystemTreeDomain domain);
    OTF2_RegionRef region(const Region& region);
    OTF2_RegionRef artificial_region(std::string_view name, std::string_view canonical_name,
                                     OTF2_Paradigm paradigm);

    void define_memory_metric(OTF2_MetricRef metric, std::string_view name,
                              std::string_view description);

    OTF2_GlobalDefWriter* writer_;
    std::unordered_map<std::string, OTF2_StringRef> strings_;
    std::unordered_map<OTF2_StringRef, OTF2_SystemTreeNodeRef> hosts_;
    Interner<Region> regions_;
    Interner<std::pair<OTF2_StringRef, std::uint32_t>> places_;
    Interner<OTF2_StringRef> files_;
    Interner<OTF2_Paradigm> paradigms_;
    Interner<Timer> timers_;
    Interner<OTF2_StringRef> counters_;
    bool has_io_paradigms_ = false;
    bool has_heap_metric_ = false;
    bool has_gpu_memory_metric_ = false;
    OTF2_SystemTreeNodeRef last_node_ = 0;
};

}  // namespace trace_run::output
