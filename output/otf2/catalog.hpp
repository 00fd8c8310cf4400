// Makes parts the location groups of one archive: it unifies their definitions, and writes for each
// location the tables that lead from the references in its events to the archive's.
#pragma once

#include <functional>
#include <span>

#include "output/communicators.hpp"
#include "output/otf2/context_definitions.hpp"
#include "output/otf2/definitions.hpp"
#include "output/otf2/gpu_catalog.hpp"
#include "output/otf2/local_definitions.hpp"

namespace trace_run::output {

class Catalog {
public:
    using Locate = std::function<SourcePlace(const Module& module, std::uint64_t return_address)>;
    using WriteLocal = std::function<void(LocalDefinitions)>;

    struct Member {
        std::string name;
        bool is_rank;
        const Outline& outline;
        const Contents& contents;
        const Communicators::View& view;
        std::span<const ClockOffset> offsets;
        std::span<const std::uint32_t> paths;  // as NamedPaths has numbered them
    };

    Catalog(Archive& archive, const ClockProperties& clock, const Communicators& communicators,
            const NamedPaths& paths, GpuDevices& gpus, Locate locate, WriteLocal write_local);

    // Ranks come first, in order. Returns the location group. The event files are the caller's to
    // put in place, unless the member has no lanes: then it gets one empty location.
    std::uint32_t add(const Member& member);

    // Closes the archive.
    void finish(bool has_all_communication, bool has_all_thread_links);

private:
    using Table = MappingTable;

    // A communicator of MPI, or the threads of a part, or its main thread and its streams.
    struct Comm {
        std::uint32_t mpi = none;
        std::uint32_t first_thread = 0;
        std::uint32_t threads = 0;
        bool has_streams = false;
        std::vector<std::uint64_t> team;  // or else these of team_locations_
    };
    // One of MPI's, or else the one through which a part's streams reach the host.
    struct RmaWindow {
        std::uint32_t mpi = none;
        OTF2_CommRef comm = OTF2_UNDEFINED_COMM;
    };

    void define_locations(const Member& member, std::uint32_t group);
    std::vector<Table> tables_of(const Member& member, std::uint32_t group);

    // catalog_comms.cpp. What may be completed by a later member is written at the end.
    void number_new_comms();
    std::vector<std::uint32_t> map_comms(const Member& member, std::uint32_t group);
    void map_teams(const Member& member, std::uint32_t group, std::span<std::uint32_t> references);
    void number_new_windows();
    std::vector<std::uint32_t> map_windows(const Member& member);
    std::vector<Table> stream_tables(const Member& member, std::uint32_t group,
                                     std::vector<Table> tables);
    static std::vector<std::uint32_t> map_groups(const Member& member);
    std::vector<std::uint32_t> map_handles(const Member& member,
                                           std::span<const std::uint32_t> files,
                                           std::span<const std::uint32_t> comms);
    OTF2_GroupRef write_group(OTF2_GroupType type, OTF2_Paradigm paradigm,
                              std::span<const std::uint64_t> members);
    void write_mpi_groups();
    void write_comms();
    void write_windows();
    void write_handles();

    Archive& archive_;
    Definitions definitions_;
    ContextDefinitions contexts_;
    GpuCatalog gpus_;
    const Communicators& communicators_;
    Locate locate_;
    WriteLocal write_local_;
    std::uint32_t location_groups_ = 0;
    std::uint32_t ranks_ = 0;
    OTF2_GroupRef groups_ = 0;
    bool reuses_locations_ = false;
    std::vector<Comm> comms_;
    std::vector<OTF2_CommRef> mpi_comms_;
    std::vector<std::uint64_t> thread_locations_;
    std::vector<std::uint64_t> stream_locations_;
    std::vector<std::uint64_t> team_locations_;
    std::vector<RmaWindow> windows_;
    std::vector<OTF2_RmaWinRef> mpi_windows_;
    std::vector<std::pair<Handle, OTF2_StringRef>> handles_;  // with the archive's references
};

// Completes a part's own archive, which shows its process as if it were alone, and closes it.
void write_own_definitions(Archive& archive, const Summary& summary);

}  // namespace trace_run::output
