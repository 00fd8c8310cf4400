#include "report/reading/definitions.hpp"

#include <fmt/core.h>
#include <otf2/OTF2_Definitions.h>

#include <algorithm>
#include <cctype>
#include <tuple>

#include "journal/text.hpp"

namespace trace_run::report {
namespace {

// `words` has a space before and after each.
bool is_among(std::string_view name, std::string_view words) {
    return words.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

constexpr std::string_view lock_calls =
    " pthread_mutex_lock pthread_mutex_timedlock pthread_mutex_clocklock pthread_mutex_trylock"
    " pthread_mutex_unlock pthread_spin_lock pthread_spin_trylock pthread_spin_unlock mtx_lock"
    " mtx_timedlock mtx_trylock mtx_unlock omp_set_lock omp_set_nest_lock flock lockf ";
constexpr std::string_view idle_calls =
    " pthread_join pthread_timedjoin_np pthread_clockjoin_np pthread_cond_wait"
    " pthread_cond_timedwait pthread_cond_clockwait thrd_join thrd_sleep cnd_wait cnd_timedwait"
    " sem_wait sem_timedwait sem_clockwait sleep usleep nanosleep clock_nanosleep pause poll ppoll"
    " select pselect epoll_wait epoll_pwait epoll_pwait2 wait waitpid waitid wait3 wait4 sigwait"
    " sigwaitinfo sigtimedwait sigsuspend system pclose accept accept4 ";
constexpr std::string_view plain_io_calls =
    " read write pread pwrite readv writev open close fopen fclose fread fwrite fsync lseek ";

void classify_mpi(Region& region, std::string_view name) {
    while (name.ends_with('_')) name.remove_suffix(1);
    region.is_mpi = true;
    region.api = "mpi";
    region.activity = name.starts_with("mpi_file_") ? Activity::io : Activity::mpi;
    region.is_poll = name.starts_with("mpi_test") || name == "mpi_iprobe" || name == "mpi_improbe";
    region.is_probe = name == "mpi_probe" || name == "mpi_mprobe";
    region.starts_mpi = name == "mpi_init" || name == "mpi_init_thread";
    region.ends_mpi = name == "mpi_finalize";
    region.waits_for_ranks = !region.is_poll && !region.starts_mpi &&
                             !name.starts_with("mpi_request_") &&
                             !name.starts_with("mpi_neighbor_");
}

Activity openmp_activity(const Region& region) {
    switch (region.role) {
        case OTF2_REGION_ROLE_BARRIER:
        case OTF2_REGION_ROLE_IMPLICIT_BARRIER:
        case OTF2_REGION_ROLE_TASK_WAIT: return Activity::thread_barrier;
        case OTF2_REGION_ROLE_CRITICAL:
        case OTF2_REGION_ROLE_ORDERED: return Activity::lock;
        default: return is_among(region.name, lock_calls) ? Activity::lock : Activity::compute;
    }
}

// Its name says nothing of what it does.
bool is_named_by_user(const Region& region) {
    return region.paradigm == OTF2_PARADIGM_USER && region.role == OTF2_REGION_ROLE_CODE;
}

std::pair<Activity, std::string_view> activity_and_api(const Region& region) {
    switch (region.paradigm) {
        case OTF2_PARADIGM_COMPILER:
        case OTF2_PARADIGM_SAMPLING: return {Activity::compute, "user"};
        case OTF2_PARADIGM_MEASUREMENT_SYSTEM: return {Activity::overhead, "tracer"};
        case OTF2_PARADIGM_OPENMP: return {openmp_activity(region), "openmp"};
        case OTF2_PARADIGM_CUDA: return {Activity::gpu, "cuda"};
        case OTF2_PARADIGM_HIP: return {Activity::gpu, "hip"};
        case OTF2_PARADIGM_OPENCL: return {Activity::gpu, "opencl"};
        case OTF2_PARADIGM_OPENACC:  // a data region holds the host's own code
            return {region.name.starts_with("acc_data@") ? Activity::compute : Activity::gpu,
                    "openacc"};
        default: break;
    }
    if (region.source.file == "NVTX") return {Activity::compute, "nvtx"};
    if (is_named_by_user(region)) return {Activity::compute, "user"};
    const std::string& name = region.name;
    const bool threads = region.paradigm == OTF2_PARADIGM_PTHREAD || name.starts_with("pthread_");
    const std::string_view system_api = threads ? "pthread" : "osrt";
    if (is_among(name, lock_calls) || name.starts_with("pthread_rwlock_")) {
        return {Activity::lock, system_api};
    }
    if (name == "pthread_barrier_wait") return {Activity::thread_barrier, system_api};
    if (is_among(name, idle_calls)) return {Activity::idle, system_api};
    switch (region.role) {
        case OTF2_REGION_ROLE_FILE_IO:
        case OTF2_REGION_ROLE_FILE_IO_METADATA: return {Activity::io, "io"};
        case OTF2_REGION_ROLE_ALLOCATE:
        case OTF2_REGION_ROLE_REALLOCATE:
        case OTF2_REGION_ROLE_DEALLOCATE: return {Activity::memory, "malloc"};
        case OTF2_REGION_ROLE_THREAD_WAIT: return {Activity::idle, system_api};
        default: break;
    }
    if (is_among(name, plain_io_calls)) return {Activity::io, "io"};
    if (is_among(name, " malloc calloc realloc free ")) return {Activity::memory, "malloc"};
    return {Activity::compute,
            threads || region.paradigm == OTF2_PARADIGM_NONE ? system_api : "user"};
}

}  // namespace

void classify(Region& region) {
    const bool artificial = region.role == OTF2_REGION_ROLE_ARTIFICIAL;
    // Score-P's program regions, old and new, and EZTrace's.
    region.is_program = (artificial && region.paradigm == OTF2_PARADIGM_MPI) ||
                        (artificial && region.paradigm == OTF2_PARADIGM_MEASUREMENT_SYSTEM &&
                         region.name != "TRACE BUFFER FLUSH") ||
                        (region.paradigm == OTF2_PARADIGM_USER && region.name == "Working" &&
                         !is_named_by_user(region));
    if (region.is_program) {
        region.api = "user";
        return;
    }
    std::string lower = region.name;
    for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    // EZTrace gives every region the paradigm USER, and Fortran's calls their linker names.
    const bool untyped = region.paradigm <= OTF2_PARADIGM_USER && !is_named_by_user(region);
    const bool named_so =
        region.name.starts_with("MPI_") || (lower.starts_with("mpi_") && lower.ends_with('_'));
    if (region.paradigm == OTF2_PARADIGM_MPI || (untyped && named_so)) {
        return classify_mpi(region, lower);
    }
    std::tie(region.activity, region.api) = activity_and_api(region);
    region.is_gpu_copy = region.name.starts_with("[CUDA ");
    region.is_gpu_idle = artificial || region.source.file == "CUDA_IDLE";
    region.releases_lock = region.activity == Activity::lock && lower.ends_with("unlock");
}

Index Definitions::attribute(std::string_view name) const {
    const auto found = std::find(attributes.begin(), attributes.end(), name);
    return found == attributes.end() ? none : static_cast<Index>(found - attributes.begin());
}

std::vector<std::uint32_t> Definitions::ranks_without_events() const {
    std::vector<bool> has_events(processes.size());
    for (const Location& location : locations) {
        if (location.has_events) has_events[location.process] = true;
    }
    std::vector<std::uint32_t> found;
    for (Index process = 0; process < processes.size(); ++process) {
        if (processes[process].rank && !has_events[process])
            found.push_back(*processes[process].rank);
    }
    std::sort(found.begin(), found.end());
    return found;
}

std::size_t Definitions::size_of(Index communicator) const {
    const Index group = communicator == none ? none : communicators[communicator].members;
    return group == none ? 1 : std::max<std::size_t>(groups[group].size(), 1);
}

// Before Score-P 8 a stream's node was its host, and only its name, "CUDA[1:7]", told the device.
std::pair<Index, Index> Definitions::device_of(Index stream) const {
    const Location& place = locations[stream];
    if (place.node != processes[place.process].node) return {place.node, none};
    std::string_view name = place.name;
    journal::take_until(name, '[');
    Index number = none;
    std::from_chars(name.data(), name.data() + name.size(), number);
    return {place.node, number};
}

std::string Definitions::describe(Index location) const {
    const Location& place = locations[location];
    const std::optional<std::uint32_t> rank = rank_of(location);
    std::string owner =
        rank ? fmt::format("rank {}", *rank) : fmt::format("process {}", place.process);
    if (place.kind != Location::Kind::thread) return fmt::format("{} {}", owner, place.name);
    return place.thread == 0 ? owner : fmt::format("{} thread {}", owner, place.thread);
}

std::string short_source(const SourceLine& source) {
    const std::string_view file = journal::base_name(source.file);
    return source.line == 0 ? std::string(file) : fmt::format("{}:{}", file, source.line);
}

std::string site_text(std::string_view caller, std::string_view place) {
    if (caller.empty() || place.empty()) return std::string(caller.empty() ? place : caller);
    return fmt::format("{} ({})", caller, place);
}

}  // namespace trace_run::report
