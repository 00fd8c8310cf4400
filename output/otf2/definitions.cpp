#include "output/otf2/definitions.hpp"

#include <fmt/format.h>

#include "archive/openmp_roles.hpp"
#include "output/gpu/devices.hpp"
#include "output/named_paths.hpp"
#include "output/otf2/vocabulary.hpp"
#include "support/terminal.hpp"

namespace trace_run::output {
namespace {

using journal::Api;
using journal::Role;

constexpr OTF2_SystemTreeNodeRef machine = 0;
// A definition must fit in one chunk, and the name of a C++ function can take megabytes.
constexpr std::size_t longest_string = 60'000;

OTF2_RegionRole role_of(const Function& function) {
    if (function.api == Api::openmp)
        return archive::role_of(journal::openmp::construct_named(function.name));
    if (is_gpu_communication(function) && function.role != Role::mark)
        return OTF2_REGION_ROLE_COLL_OTHER;
    switch (function.role) {
        case Role::point_to_point: return OTF2_REGION_ROLE_POINT2POINT;
        case Role::barrier: return OTF2_REGION_ROLE_BARRIER;
        case Role::one_to_all: return OTF2_REGION_ROLE_COLL_ONE2ALL;
        case Role::all_to_one: return OTF2_REGION_ROLE_COLL_ALL2ONE;
        case Role::all_to_all: return OTF2_REGION_ROLE_COLL_ALL2ALL;
        case Role::other_collective: return OTF2_REGION_ROLE_COLL_OTHER;
        case Role::one_sided: return OTF2_REGION_ROLE_RMA;
        case Role::atomic: return OTF2_REGION_ROLE_ATOMIC;
        case Role::file_io:
        case Role::stream_io: return OTF2_REGION_ROLE_FILE_IO;
        case Role::file_metadata:
        case Role::stream_metadata: return OTF2_REGION_ROLE_FILE_IO_METADATA;
        case Role::allocate:
        case Role::map: return OTF2_REGION_ROLE_ALLOCATE;
        case Role::reallocate: return OTF2_REGION_ROLE_REALLOCATE;
        case Role::deallocate:
        case Role::unmap: return OTF2_REGION_ROLE_DEALLOCATE;
        case Role::thread_create: return OTF2_REGION_ROLE_THREAD_CREATE;
        case Role::thread_wait: return OTF2_REGION_ROLE_THREAD_WAIT;
        case Role::compiled_function:
        case Role::script_function:
        case Role::kernel: return OTF2_REGION_ROLE_FUNCTION;
        case Role::gpu_copy:
        case Role::gpu_memset: return OTF2_REGION_ROLE_DATA_TRANSFER;
        case Role::region:
        case Role::range:
        case Role::process_range: return OTF2_REGION_ROLE_CODE;
        case Role::mark: return OTF2_REGION_ROLE_ARTIFICIAL;
        default:
            return function.api == Api::mpi ? OTF2_REGION_ROLE_FUNCTION : OTF2_REGION_ROLE_WRAPPER;
    }
}

std::pair<OTF2_Paradigm, std::string_view> cuda_family_of(const Function& function) {
    switch (function.role) {
        case Role::overhead: return {OTF2_PARADIGM_MEASUREMENT_SYSTEM, "CUPTI"};
        case Role::kernel: return {OTF2_PARADIGM_CUDA, "CUDA_KERNEL"};
        case Role::gpu_copy:
        case Role::gpu_memset: return {OTF2_PARADIGM_CUDA, "CUDA_MEMORY"};
        default:
            return {OTF2_PARADIGM_CUDA, function.name.starts_with("cuda") ? "CUDART" : "CUDRV"};
    }
}

// The paradigm, and the name that stands in for a source file, by which viewers group regions.
std::pair<OTF2_Paradigm, std::string_view> family_of(const Function& function) {
    const bool is_stdio =
        function.role == Role::stream_io || function.role == Role::stream_metadata;
    switch (function.api) {
        case Api::mpi: return {OTF2_PARADIGM_MPI, "MPI"};
        case Api::pthread: return {OTF2_PARADIGM_PTHREAD, "PTHREAD"};
        case Api::malloc: return {OTF2_PARADIGM_NONE, "MEMORY"};
        case Api::io: return {OTF2_PARADIGM_NONE, is_stdio ? "ISOC" : "POSIX_IO"};
        case Api::openmp: return {OTF2_PARADIGM_OPENMP, "OMP"};
        case Api::cuda: return cuda_family_of(function);
        case Api::nvtx: return {OTF2_PARADIGM_USER, "NVTX"};
        case Api::regions: return {OTF2_PARADIGM_USER, "USER"};
        case Api::functions:
        case Api::python_calls: return {OTF2_PARADIGM_COMPILER, ""};
        default: return {OTF2_PARADIGM_NONE, "OSRT"};
    }
}

}  // namespace

Definitions::Definitions(Archive& archive, const ClockProperties& clock)
    : writer_(archive.global_definitions()) {
    write<OTF2_GlobalDefWriter_WriteClockProperties>(clock.ticks_per_second, clock.start,
                                                     clock.end - clock.start, clock.start_unix_ns);
    string("");
    OTF2_AttributeRef reference = 0;
    for (const AttributeDefinition& attribute : attribute_definitions) {
        write<OTF2_GlobalDefWriter_WriteAttribute>(reference++, string(attribute.name),
                                                   string(attribute.description), attribute.type);
    }
    write<OTF2_GlobalDefWriter_WriteSystemTreeNode>(machine, string("Linux"), string("machine"),
                                                    OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    write<OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain>(machine, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    // Never entered: Scalasca turns the records of the same meaning into them.
    artificial_region("MEASUREMENT OFF", "MEASUREMENT OFF", OTF2_PARADIGM_USER);
    artificial_region("TRACE BUFFER FLUSH", "TRACE BUFFER FLUSH", OTF2_PARADIGM_MEASUREMENT_SYSTEM);
}

OTF2_StringRef Definitions::string(std::string_view text) {
    // Readers in Python and Qt take all strings for UTF-8.
    std::string shown = support::printable(text);
    if (shown.size() > longest_string) shown = support::shortened(shown, longest_string);
    const auto [entry, is_new] =
        strings_.try_emplace(std::move(shown), static_cast<OTF2_StringRef>(strings_.size()));
    if (is_new) write<OTF2_GlobalDefWriter_WriteString>(entry->second, entry->first.c_str());
    return entry->second;
}

OTF2_SystemTreeNodeRef Definitions::add_node(OTF2_SystemTreeNodeRef parent, std::string_view name,
                                             std::string_view kind, OTF2_SystemTreeDomain domain) {
    write<OTF2_GlobalDefWriter_WriteSystemTreeNode>(++last_node_, string(name), string(kind),
                                                    parent);
    write<OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain>(last_node_, domain);
    return last_node_;
}

OTF2_SystemTreeNodeRef Definitions::node(const std::string& host) {
    const auto [entry, is_new] = hosts_.try_emplace(string(host));
    if (is_new)
        entry->second = add_node(machine, host, "node", OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    return entry->second;
}

OTF2_SystemTreeNodeRef Definitions::device(const std::string& host, std::string_view name) {
    return add_node(node(host), name, "CUDA Device", OTF2_SYSTEM_TREE_DOMAIN_ACCELERATOR_DEVICE);
}

OTF2_RegionRef Definitions::region(const Region& region) {
    return regions_.once(region, [&](OTF2_RegionRef reference) {
        write<OTF2_GlobalDefWriter_WriteRegion>(
            reference, region.name, region.canonical_name, region.description, region.role,
            region.paradigm, OTF2_REGION_FLAG_NONE, region.file, region.line, 0U);
    });
}

OTF2_RegionRef Definitions::artificial_region(std::string_view name,
                                              std::string_view canonical_name,
                                              OTF2_Paradigm paradigm) {
    return region({string(name), string(canonical_name), OTF2_REGION_ROLE_ARTIFICIAL, paradigm,
                   OTF2_UNDEFINED_STRING});
}

OTF2_RegionRef Definitions::region(const Function& function) {
    if (function.is_program) return program_region({function.name});
    const auto [paradigm, file] = family_of(function);
    need_paradigm(paradigm);
    const Origin& origin = function.origin.value;
    return region({string(shown_name(function)),
                   string(origin.mangled.empty() ? function.name : origin.mangled),
                   role_of(function), paradigm, string(origin.file.empty() ? file : origin.file),
                   origin.line});
}

OTF2_RegionRef Definitions::region(const Routine& routine) {
    const std::string& file = routine.file.empty() ? routine.module : routine.file;
    return region({string(routine.name), string(routine.mangled), OTF2_REGION_ROLE_FUNCTION,
                   OTF2_PARADIGM_SAMPLING, string(file), routine.line, string(routine.module)});
}

OTF2_InterruptGeneratorRef Definitions::timer(const Timer& timer) {
    return timers_.once(timer, [&](OTF2_InterruptGeneratorRef reference) {
        // Microseconds, as Score-P has them, where that loses nothing.
        const bool is_whole = timer.period_ns % 1000 == 0;
        write<OTF2_GlobalDefWriter_WriteInterruptGenerator>(
            reference,
            string(timer.kind == journal::SamplerKind::perf_event ? "perf_event task clock"
                                                                  : "POSIX CPU-time timer"),
            OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, is_whole ? -6 : -9,
            is_whole ? timer.period_ns / 1000 : timer.period_ns);
    });
}

OTF2_RegionRef Definitions::program_region(const std::vector<std::string>& command) {
    return artificial_region(std::filesystem::path(command.front()).filename().native(),
                             fmt::format("{}", fmt::join(command, " ")),
                             OTF2_PARADIGM_MEASUREMENT_SYSTEM);
}

OTF2_SourceCodeLocationRef Definitions::place(const SourcePlace& place) {
    const OTF2_StringRef file = string(place.file);
    return places_.once({file, place.line}, [&](OTF2_SourceCodeLocationRef reference) {
        write<OTF2_GlobalDefWriter_WriteSourceCodeLocation>(reference, file, place.line);
    });
}

OTF2_IoFileRef Definitions::file(const std::string& path) {
    const OTF2_StringRef name = string(path);
    return files_.once(name, [&](OTF2_IoFileRef reference) {
        write<OTF2_GlobalDefWriter_WriteIoRegularFile>(reference, name, machine);
    });
}

void Definitions::need_paradigm(OTF2_Paradigm paradigm) {
    paradigms_.once(paradigm, [&](std::uint32_t /*number*/) {
        const auto name_template = [&](OTF2_ParadigmProperty property, std::string_view text) {
            write<OTF2_GlobalDefWriter_WriteParadigmProperty>(
                paradigm, property, OTF2_TYPE_STRING,
                OTF2_AttributeValue{.stringRef = string(text)});
        };
        if (paradigm == OTF2_PARADIGM_MPI) {
            write<OTF2_GlobalDefWriter_WriteParadigm>(paradigm, string("MPI"),
                                                      OTF2_PARADIGM_CLASS_PROCESS);
            name_template(OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE, "Comm ${id}");
            name_template(OTF2_PARADIGM_PROPERTY_RMA_WIN_NAME_TEMPLATE, "Win ${id}");
        } else if (paradigm == OTF2_PARADIGM_PTHREAD) {
            write<OTF2_GlobalDefWriter_WriteParadigm>(paradigm, string("Pthread"),
                                                      OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT);
        } else if (paradigm == OTF2_PARADIGM_OPENMP) {
            write<OTF2_GlobalDefWriter_WriteParadigm>(paradigm, string("OpenMP"),
                                                      OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN);
            name_template(OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE, "Thread team ${id}");
        } else if (paradigm == OTF2_PARADIGM_CUDA) {
            write<OTF2_GlobalDefWriter_WriteParadigm>(paradigm, string("CUDA"),
                                                      OTF2_PARADIGM_CLASS_ACCELERATOR);
            write<OTF2_GlobalDefWriter_WriteParadigmProperty>(
                paradigm, OTF2_PARADIGM_PROPERTY_RMA_ONLY, OTF2_TYPE_UINT8,
                OTF2_AttributeValue{.uint8 = 1});
        }
    });
}

void Definitions::need_io_paradigms() {
    if (std::exchange(has_io_paradigms_, true)) return;
    const auto define = [&](journal::IoLayer layer, std::string_view identification,
                            std::string_view name, OTF2_IoParadigmClass kind,
                            OTF2_IoParadigmFlag flags) {
        write<OTF2_GlobalDefWriter_WriteIoParadigm>(
            static_cast<OTF2_IoParadigmRef>(layer), string(identification), string(name), kind,
            flags, std::uint8_t{0}, nullptr, nullptr, nullptr);
    };
    define(journal::IoLayer::posix, "POSIX", "POSIX I/O", OTF2_IO_PARADIGM_CLASS_SERIAL,
           OTF2_IO_PARADIGM_FLAG_OS);
    define(journal::IoLayer::stdio, "ISOC", "ISO C I/O", OTF2_IO_PARADIGM_CLASS_SERIAL,
           OTF2_IO_PARADIGM_FLAG_NONE);
    define(journal::IoLayer::mpi, "MPI-IO", "MPI I/O", OTF2_IO_PARADIGM_CLASS_PARALLEL,
           OTF2_IO_PARADIGM_FLAG_NONE);
}

void Definitions::need_heap_metric() {
    if (std::exchange(has_heap_metric_, true)) return;
    define_memory_metric(heap_metric, "Host Memory", "Heap in use");
}

void Definitions::need_gpu_memory_metric() {
    if (std::exchange(has_gpu_memory_metric_, true)) return;
    need_heap_metric();  // references must have no gaps
    define_memory_metric(gpu_memory_metric, "CUDA Memory", "Device memory in use");
}

OTF2_MetricRef Definitions::counter(std::string_view name) {
    need_gpu_memory_metric();  // references must have no gaps
    const OTF2_StringRef text = string(name);
    return counter_metric(counters_.once(text, [&](std::uint32_t number) {
        const OTF2_MetricMemberRef member = counter_metric(number);
        write<OTF2_GlobalDefWriter_WriteMetricMember>(
            member, text, string("Set by the program"), OTF2_METRIC_TYPE_USER,
            OTF2_METRIC_ABSOLUTE_NEXT, OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, string(""));
        write<OTF2_GlobalDefWriter_WriteMetricClass>(
            member, std::uint8_t{1}, &member, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    }));
}

void Definitions::define_memory_metric(OTF2_MetricRef metric, std::string_view name,
                                       std::string_view description) {
    const OTF2_MetricMemberRef member = metric;
    write<OTF2_GlobalDefWriter_WriteMetricMember>(
        member, string(name), string(description), OTF2_METRIC_TYPE_OTHER,
        OTF2_METRIC_ABSOLUTE_NEXT, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, string("bytes"));
    // The records name this class, because ViTE crashes on a MetricInstance.
    write<OTF2_GlobalDefWriter_WriteMetricClass>(
        metric, std::uint8_t{1}, &member, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_ABSTRACT);
}

}  // namespace trace_run::output
