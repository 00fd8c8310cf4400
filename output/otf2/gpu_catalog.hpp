// The definitions of GPUs in an archive: devices, contexts and streams, and the lanes of ranges.
#pragma once

#include "output/gpu/devices.hpp"
#include "output/otf2/definitions.hpp"

namespace trace_run::output {

class GpuCatalog {
public:
    GpuCatalog(Definitions& definitions, GpuDevices& devices)
        : definitions_(definitions), devices_(devices) {}

    // Defines the lanes of ranges in the process's location group. Those of devices wait for
    // `finish`, because the first groups must be the ranks.
    void add(const Outline& outline, const Contents& contents, std::uint32_t group);
    void finish(std::uint32_t first_free_group);

    // The mapping table for the events of the process's streams.
    std::vector<std::uint32_t> strings(const Outline& outline, const GpuContents& contents);

private:
    struct Location {
        OTF2_LocationRef reference;
        OTF2_StringRef name;
        bool is_stream;
        std::uint64_t events;
        bool is_default;
    };
    struct GpuContext {
        std::uint32_t process;
        std::uint32_t device;
        std::uint32_t id;
        OTF2_StringRef name;
        std::vector<Location> locations;
    };

    void define_ranges(const GpuLane& lane, std::uint64_t events, std::uint32_t group);
    void define_location(const Location& location, std::uint32_t group);
    OTF2_SystemTreeNodeRef define_device(std::uint32_t index);

    Definitions& definitions_;
    GpuDevices& devices_;
    std::vector<GpuContext> contexts_;
    std::map<std::uint32_t, std::string> device_names_;  // given through NVTX
};

}  // namespace trace_run::output
