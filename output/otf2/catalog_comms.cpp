// Groups, communicators, and what refers to them: windows and file handles.
#include <algorithm>
#include <numeric>

#include "output/otf2/catalog.hpp"
#include "output/otf2/vocabulary.hpp"

namespace trace_run::output {
namespace {

// MPI's groups come first: that of all ranks' locations, MPI_COMM_SELF's, and then the program's.
constexpr OTF2_GroupRef self_group = 1;
constexpr OTF2_GroupRef mpi_group(std::uint32_t index) { return index != none ? 2 + index : none; }

bool has_threads(const Catalog::Member& member) {
    const auto is_on_threads = [](const Function& function) {
        return function.role == journal::Role::thread_create ||
               function.role == journal::Role::thread_wait;
    };
    const Contents& contents = member.contents;
    return std::any_of(contents.functions.begin(), contents.functions.end(), is_on_threads) ||
           std::any_of(contents.threads.begin(), contents.threads.end(), [](const Thread& thread) {
               return thread.kind != journal::ThreadKind::main &&
                      thread.kind != journal::ThreadKind::gpu;
           });
}

std::vector<std::uint64_t> counting(std::uint64_t first, std::uint64_t count) {
    std::vector<std::uint64_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

}  // namespace

void Catalog::number_new_comms() {
    while (mpi_comms_.size() < communicators_.comms().size()) {
        comms_.push_back({.mpi = next_index(mpi_comms_)});
        mpi_comms_.push_back(next_index(comms_) - 1);
    }
}

std::vector<std::uint32_t> Catalog::map_comms(const Member& member, std::uint32_t group) {
    number_new_comms();
    std::vector<std::uint32_t> references{none};
    for (const std::uint32_t comm : member.view.comms) {
        references.push_back(comm != none ? mpi_comms_[comm] : none);
    }
    map_teams(member, group, references);
    if (!has_threads(member)) return references;
    references[thread_contingent] = next_index(comms_);
    Comm& contingent = comms_.emplace_back(Comm{.first_thread = next_index(thread_locations_)});
    for (std::uint32_t lane = 0; lane < member.outline.lanes.size(); ++lane) {
        if (!member.outline.lanes[lane].is_of_threads()) continue;
        thread_locations_.push_back(lane_location(lane, group));
        ++contingent.threads;
    }
    return references;
}

void Catalog::number_new_windows() {
    while (mpi_windows_.size() < communicators_.windows().size()) {
        windows_.push_back({.mpi = next_index(mpi_windows_)});
        mpi_windows_.push_back(next_index(windows_) - 1);
    }
}

std::vector<std::uint32_t> Catalog::map_windows(const Member& member) {
    number_new_windows();
    std::vector<std::uint32_t> references;
    for (const std::uint32_t window : member.view.windows) {
        references.push_back(window != none ? mpi_windows_[window] : none);
    }
    return references;
}

// Streams have strings and a window of their own. Empty if the member has no streams.
std::vector<Catalog::Table> Catalog::stream_tables(const Member& member, std::uint32_t group,
                                                   std::vector<Table> tables) {
    std::vector<std::uint64_t> locations{lane_location(0, group)};
    for (std::uint32_t lane = 0; lane < member.outline.lanes.size(); ++lane) {
        if (member.outline.lanes[lane].kind == LaneSummary::Kind::gpu_stream) {
            locations.push_back(lane_location(lane, group));
        }
    }
    if (locations.size() == 1) return {};
    for (auto& [type, references] : tables) {
        if (type == OTF2_MAPPING_STRING) {
            references = gpus_.strings(member.outline, member.contents.gpu);
        } else if (type == OTF2_MAPPING_RMA_WIN) {
            references = {next_index(windows_)};
        } else if (type != OTF2_MAPPING_REGION) {
            references.clear();
        }
    }
    windows_.push_back({.comm = next_index(comms_)});
    comms_.push_back({none, next_index(stream_locations_), next_index(locations), true});
    stream_locations_.insert(stream_locations_.end(), locations.begin(), locations.end());
    return tables;
}

std::vector<std::uint32_t> Catalog::map_groups(const Member& member) {
    std::vector<std::uint32_t> references = member.view.groups;
    std::transform(references.begin(), references.end(), references.begin(), mpi_group);
    return references;
}

std::vector<std::uint32_t> Catalog::map_handles(const Member& member,
                                                std::span<const std::uint32_t> files,
                                                std::span<const std::uint32_t> comms) {
    const std::uint32_t first = next_index(handles_);
    std::vector<std::uint32_t> references;
    for (Handle handle : member.contents.handles) {
        const bool has_file = handle.file < files.size();
        const OTF2_StringRef name =
            definitions_.string(has_file ? member.contents.files[handle.file] : "(unknown file)");
        handle.file = has_file ? files[handle.file] : none;
        handle.comm =
            handle.comm < member.view.comms.size() ? comms[comm_reference(handle.comm)] : none;
        if (handle.parent != none) handle.parent += first;
        references.push_back(next_index(handles_));
        handles_.emplace_back(handle, name);
    }
    return references;
}

OTF2_GroupRef Catalog::write_group(OTF2_GroupType type, OTF2_Paradigm paradigm,
                                   std::span<const std::uint64_t> members) {
    definitions_.need_paradigm(paradigm);
    definitions_.write<OTF2_GlobalDefWriter_WriteGroup>(
        groups_, definitions_.string(""), type, paradigm, OTF2_GROUP_FLAG_NONE,
        static_cast<std::uint32_t>(members.size()), members.data());
    return groups_++;
}

void Catalog::write_mpi_groups() {
    if (ranks_ == 0) return;
    write_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, counting(0, ranks_));
    write_group(OTF2_GROUP_TYPE_COMM_SELF, OTF2_PARADIGM_MPI, {});
    for (std::uint32_t index = 0; index < communicators_.groups().size(); ++index) {
        const std::vector<std::uint32_t> members = members_of(communicators_.groups()[index]);
        write_group(OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
                    std::vector<std::uint64_t>(members.begin(), members.end()));
    }
}

void Catalog::write_comms() {
    number_new_comms();
    if (!thread_locations_.empty()) {
        write_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_PTHREAD, thread_locations_);
    }
    if (!stream_locations_.empty()) {
        write_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_CUDA, stream_locations_);
    }
    if (!team_locations_.empty()) {
        write_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_OPENMP, team_locations_);
    }
    for (OTF2_CommRef reference = 0; reference < comms_.size(); ++reference) {
        const Comm& entry = comms_[reference];
        if (entry.mpi == none) {
            const OTF2_GroupRef group =
                !entry.team.empty()
                    ? write_group(OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_OPENMP, entry.team)
                    : write_group(OTF2_GROUP_TYPE_COMM_GROUP,
                                  entry.has_streams ? OTF2_PARADIGM_CUDA : OTF2_PARADIGM_PTHREAD,
                                  counting(entry.first_thread, entry.threads));
            definitions_.write<OTF2_GlobalDefWriter_WriteComm>(reference, definitions_.string(""),
                                                               group, OTF2_UNDEFINED_COMM,
                                                               OTF2_COMM_FLAG_NONE);
            continue;
        }
        const Communicators::Comm& comm = communicators_.comms()[entry.mpi];
        const OTF2_StringRef name = definitions_.string(comm.shown_name());
        const OTF2_CommRef parent =
            comm.parent != none ? mpi_comms_[comm.parent] : OTF2_UNDEFINED_COMM;
        const OTF2_CommFlag flags = OTF2_COMM_FLAG_CREATE_DESTROY_EVENTS;
        if (comm.remote_group != none) {
            definitions_.write<OTF2_GlobalDefWriter_WriteInterComm>(
                reference, name, mpi_group(comm.group), mpi_group(comm.remote_group), parent,
                flags);
        } else {
            definitions_.write<OTF2_GlobalDefWriter_WriteComm>(
                reference, name, comm.group != none ? mpi_group(comm.group) : self_group, parent,
                flags);
        }
    }
}

void Catalog::write_windows() {
    number_new_windows();
    OTF2_RmaWinRef reference = 0;
    for (const RmaWindow& entry : windows_) {
        if (entry.mpi == none) {
            definitions_.write<OTF2_GlobalDefWriter_WriteRmaWin>(
                reference++, definitions_.string("CUDA_WINDOW"), entry.comm,
                OTF2_RMA_WIN_FLAG_NONE);
            continue;
        }
        const Communicators::Window& window = communicators_.windows()[entry.mpi];
        definitions_.write<OTF2_GlobalDefWriter_WriteRmaWin>(
            reference++, definitions_.string(window.name), mpi_comms_[window.comm],
            OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
    }
}

void Catalog::write_handles() {
    OTF2_IoHandleRef reference = 0;
    for (const auto& [handle, name] : handles_) {
        definitions_.write<OTF2_GlobalDefWriter_WriteIoHandle>(
            reference, name, handle.file, static_cast<OTF2_IoParadigmRef>(handle.layer),
            handle.is_created ? OTF2_IO_HANDLE_FLAG_NONE : OTF2_IO_HANDLE_FLAG_PRE_CREATED,
            handle.comm, handle.parent);
        if (!handle.is_created) {
            definitions_.write<OTF2_GlobalDefWriter_WriteIoPreCreatedHandleState>(
                reference, access_mode(handle.flags), status_flags(handle.flags));
        }
        ++reference;
    }
}

}  // namespace trace_run::output
