#include "filter/calls.hpp"

#include "filter/pattern.hpp"
#include "journal/text.hpp"

namespace trace_run::filter {
namespace {

using journal::Api;
using journal::Role;

constexpr std::string_view mpi_prefix = "MPI_";

// Lists of words, with one blank between them.

constexpr std::string_view request_patterns =
    "MPI_Start MPI_Startall MPI_Wait* MPI_Test MPI_Testall MPI_Testany MPI_Testsome "
    "MPI_Request_free MPI_Comm_idup* MPI_File_i* MPI_File_*_begin MPI_File_*_end";
constexpr std::string_view life_patterns =
    "MPI_Init MPI_Init_thread MPI_Finalize MPI_Abort MPI_Session_init MPI_Session_finalize";

// Messages go only if the rules exclude all of these.
constexpr std::string_view message_functions =
    "MPI_Send MPI_Recv MPI_Isend MPI_Irecv MPI_Sendrecv MPI_Sendrecv_replace MPI_Bsend MPI_Rsend "
    "MPI_Ssend MPI_Ibsend MPI_Irsend MPI_Issend MPI_Isendrecv MPI_Send_init MPI_Recv_init "
    "MPI_Psend_init MPI_Precv_init MPI_Mprobe MPI_Improbe MPI_Mrecv MPI_Imrecv MPI_Start "
    "MPI_Startall MPI_Wait MPI_Waitall MPI_Waitany MPI_Waitsome MPI_Test MPI_Testall MPI_Testany "
    "MPI_Testsome MPI_Request_free MPI_Ibarrier MPI_Ibcast MPI_Igather MPI_Igatherv MPI_Iscatter "
    "MPI_Iscatterv MPI_Ireduce MPI_Iallreduce MPI_Iallgather MPI_Iallgatherv MPI_Ialltoall "
    "MPI_Ialltoallv MPI_Ineighbor_alltoall MPI_Ineighbor_alltoallv MPI_Put MPI_Get MPI_Rput "
    "MPI_Rget MPI_Accumulate MPI_Get_accumulate MPI_Fetch_and_op MPI_Compare_and_swap "
    "MPI_Win_fence MPI_Win_lock MPI_Win_unlock MPI_Win_lock_all MPI_Win_flush MPI_Win_post "
    "MPI_Win_start MPI_File_iread MPI_File_iwrite MPI_File_iread_at MPI_File_iwrite_at";

constexpr std::string_view collective_functions =
    "MPI_Barrier MPI_Bcast MPI_Gather MPI_Gatherv MPI_Scatter MPI_Scatterv MPI_Reduce "
    "MPI_Allreduce MPI_Allgather MPI_Allgatherv MPI_Alltoall MPI_Alltoallv MPI_Alltoallw "
    "MPI_Reduce_scatter MPI_Reduce_scatter_block MPI_Scan MPI_Exscan MPI_Neighbor_allgather "
    "MPI_Neighbor_allgatherv MPI_Neighbor_alltoall MPI_Neighbor_alltoallv MPI_Neighbor_alltoallw";

constexpr std::string_view lock_functions =
    "pthread_mutex_lock pthread_mutex_trylock pthread_mutex_timedlock pthread_mutex_clocklock "
    "pthread_mutex_unlock pthread_rwlock_wrlock pthread_rwlock_trywrlock "
    "pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock pthread_rwlock_unlock pthread_spin_lock "
    "pthread_spin_trylock pthread_spin_unlock pthread_cond_wait pthread_cond_timedwait "
    "pthread_cond_clockwait mtx_lock mtx_trylock mtx_timedlock mtx_unlock cnd_wait cnd_timedwait";

template <class Test>
std::string_view first_word_that(std::string_view list, Test test) {
    while (!list.empty()) {
        const std::string_view word = journal::take_until(list, ' ');
        if (test(word)) return word;
    }
    return {};
}

bool matches_any(std::string_view patterns, std::string_view name) {
    const auto fits = [name](std::string_view pattern) { return matches(pattern, name); };
    return !first_word_that(patterns, fits).empty();
}

// Score-P never filters MPI, so its users' "EXCLUDE *" is not meant to take the communication.
bool is_aimed_at_mpi(const Rule& rule) {
    return rule.subject != Rule::Subject::file && rule.pattern.starts_with(mpi_prefix);
}

bool excludes_on_purpose(Rules rules, std::string_view function) {
    for (auto rule = rules.rbegin(); rule != rules.rend(); ++rule) {
        const bool counts =
            rule->excludes ? is_aimed_at_mpi(*rule) : rule->subject != Rule::Subject::file;
        if (counts && matches(rule->pattern, function)) return rule->excludes;
    }
    return false;
}

// Nor does it filter OpenMP.
bool excludes_construct(Rules rules, std::string_view construct) {
    for (auto rule = rules.rbegin(); rule != rules.rend(); ++rule) {
        const bool is_aimed = rule->pattern.find("omp") != std::string_view::npos;
        if (rule->subject != Rule::Subject::file && (is_aimed || !rule->excludes) &&
            matches(rule->pattern, construct))
            return rule->excludes;
    }
    return false;
}

// A call with large counts may be the partner of one without.
std::string_view without_large_count(std::string_view function) {
    if (function.ends_with("_c")) function.remove_suffix(2);
    return function;
}

Tie tie_of_collective(std::string_view function, Role role) {
    if (matches_any("MPI_I[!n]* MPI_Ineighbor* MPI_*_init", function)) return Tie::message;
    const bool makes_handle =
        role == Role::other_collective && !matches_any("MPI_Scan MPI_Exscan", function);
    return makes_handle ? Tie::structure : Tie::collective;
}

Tie tie_of_mpi(std::string_view function, Role role) {
    if (matches_any(life_patterns, function)) return Tie::structure;
    if (matches_any(request_patterns, function)) return Tie::message;
    switch (role) {
        case Role::point_to_point:
            return matches_any("MPI_Probe MPI_Iprobe MPI_Parrived", function) ? Tie::none
                                                                              : Tie::message;
        case Role::one_sided:
        case Role::atomic: return Tie::message;
        case Role::barrier:
        case Role::one_to_all:
        case Role::all_to_one:
        case Role::all_to_all:
        case Role::other_collective: return tie_of_collective(function, role);
        default: return Tie::none;
    }
}

}  // namespace

Tie tie_of(std::string_view function, Api api, Role role) {
    if (api == Api::mpi) return tie_of_mpi(without_large_count(function), role);
    const bool is_structure = role == Role::thread_create || role == Role::thread_wait ||
                              role == Role::frame || role == Role::path_call;
    return is_structure ? Tie::structure : Tie::none;
}

CallFilter::CallFilter(Rules rules) : rules_(rules) {
    const auto is_named = [rules](std::string_view name) {
        return excludes_on_purpose(rules, name);
    };
    const auto is_spared = [&](std::string_view name) { return !is_named(name); };
    const auto is_excluded = [rules](std::string_view name) { return excludes(rules, {name}); };
    drops_messages_ = first_word_that(message_functions, is_spared).empty();
    if (!drops_messages_) overruled_ = first_word_that(message_functions, is_named);
    drops_communication_ =
        drops_messages_ || !first_word_that(collective_functions, is_named).empty();
    drops_a_lock_call_ = !first_word_that(lock_functions, is_excluded).empty();
}

bool CallFilter::drops(std::string_view function, Api api, Role role) const {
    if (rules_.empty()) return false;
    if (api == Api::openmp) return excludes_construct(rules_, function);
    switch (tie_of(function, api, role)) {
        case Tie::none: return excludes(rules_, {function});
        case Tie::collective: return excludes_on_purpose(rules_, without_large_count(function));
        case Tie::message: return drops_messages_;
        default: return false;
    }
}

}  // namespace trace_run::filter
