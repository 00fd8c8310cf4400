// The calls that start and end MPI, and that make, name and free communicators.
#pragma once

#include <cstring>

#include "interpose/mpi/backend/collectives.hpp"
#include "preload/process.hpp"

namespace trace_run::mpi::TRACE_RUN_BACKEND {

// Ends a call that was collective over `over` and made `created`, which may be null.
[[gnu::noinline]] inline int end_creation(Call call, CommInfo& over, const CommInfo* created,
                                          bool orders = false) {
    call.stop();
    if (created != nullptr && created->recorded_id != 0 && over.recorded_id != 0) {
        call.add(event::CommCreated{created->id});
    }
    add_collective(call, over, {.op = Op::create_handle, .orders = orders});
    call.finish();
    return MPI_SUCCESS;
}

struct Init {
    static int run(Call& call, auto real, auto... arguments) {
        expect_mpi();
        const int code = real(arguments...);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        int level = MPI_THREAD_SINGLE;
        TRACE_RUN_PMPI(MPI_Query_thread)(&level);
        threads_are_concurrent = threads_are_concurrent || level == MPI_THREAD_MULTIPLE;
        world.initialized = true;
        CommInfo& everyone = describe_comm(MPI_COMM_WORLD, CommOrigin::world, 0, 0);
        describe_comm(MPI_COMM_SELF, CommOrigin::self, 0, 0);
        define_rank(everyone.rank, everyone.size);
        // No rank gets through without the addresses of the others.
        return end_creation(call, everyone, &everyone, true);
    }
};

struct Finalize {
    static int run(Call& call, auto real) {
        CommInfo* everyone = comms.find(key(MPI_COMM_WORLD));
        if (everyone != nullptr) call.await({Awaited::Kind::collective, everyone->id, -1, -1});
        const int code = real();
        call.stop();
        if (code == MPI_SUCCESS && everyone != nullptr) {
            world.initialized = false;
            call.add(event::CommFreed{everyone->id});
            add_collective(call, *everyone, {Op::destroy_handle});
        }
        call.finish();
        return code;
    }
};

struct Abort {
    static int run(Call& call, auto real, MPI_Comm comm, int error) {
        preload::note_ending(journal::Ending::abort, as_number(error));
        return end_plainly(call, real(comm, error));
    }
};

#ifdef TRACE_RUN_MPI_SESSIONS
struct SessionInit {
    static int run(Call& call, auto real, MPI_Info info, MPI_Errhandler handler,
                   MPI_Session* session) {
        expect_mpi();
        const int code = real(info, handler, session);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        threads_are_concurrent = true;  // each session has a thread level of its own
        if (const preload::Exclusive section; world.session_count < world.sessions.size()) {
            world.sessions[world.session_count++] = *session;
        }
        if (MPI_Group everyone{}; !world.initialized && get_world_group(everyone)) {
            int rank = 0;
            int size = 0;
            TRACE_RUN_PMPI(MPI_Group_rank)(everyone, &rank);
            TRACE_RUN_PMPI(MPI_Group_size)(everyone, &size);
            TRACE_RUN_PMPI(MPI_Group_free)(&everyone);
            define_rank(rank, size);
        }
        return end_plainly(call, code);
    }
};

struct SessionFinalize {
    static int run(Call& call, auto real, MPI_Session* session) {
        if (const preload::Exclusive section; session != nullptr) {
            auto* first = world.sessions.begin();
            world.session_count = static_cast<std::size_t>(
                std::remove(first, first + world.session_count, *session) - first);
        }
        return end_plainly(call, real(session));
    }
};
#endif

enum class Members : std::uint8_t { same, other };

// Collective over its first argument, which becomes the parent.
template <Members Who>
struct DeriveComm {
    static int run(Call& call, auto real, MPI_Comm handle, auto... arguments) {
        Comm comm(handle);
        comm.await(call, Awaited::Kind::collective);
        const int code = real(handle, arguments...);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        CommInfo& parent = comm.accepted();
        const auto made = *last_argument(arguments...);
        if (made == MPI_COMM_NULL) return end_creation(call, parent, nullptr);
        return end_creation(call, parent,
                            Who == Members::same
                                ? &define_comm(made, parent, CommOrigin::derived, parent.id, 0)
                                : &describe_comm(made, CommOrigin::derived, parent.id, 0));
    }
};

// The new communicator may not be asked anything yet, but it has its parent's members.
struct StartDuplicate {
    static int run(Call& call, auto real, MPI_Comm handle, auto... arguments) {
        const int code = real(handle, arguments...);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        CommInfo& parent = Comm(handle).accepted();
        const CommInfo& made =
            define_comm(*last_argument<1>(arguments...), parent, CommOrigin::derived, parent.id, 0);
        call.stop();
        track_collective(call, parent, {Op::create_handle}, last_argument(arguments...), false,
                         made.recorded_id);
        call.finish();
        return code;
    }
};

[[gnu::noinline]] inline int end_creation_among_members(Call call, MPI_Comm made,
                                                        std::uint32_t parent, std::uint64_t tag) {
    if (made == MPI_COMM_NULL) return end_plainly(call, MPI_SUCCESS);
    CommInfo& created = describe_comm(made, CommOrigin::grouped, parent, tag);
    return end_creation(call, created, &created);
}

struct CreateFromSubgroup {
    static int run(Call& call, auto real, MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made) {
        const int code = real(comm, group, tag, made);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        return end_creation_among_members(call, *made, Comm(comm).accepted().id, as_number(tag));
    }
};

inline constexpr std::size_t no_tag = ~std::size_t{0};

// The argument at `Tag` is the string that tells concurrent creations apart.
template <std::size_t Tag>
struct CreateAmongMembers {
    static int run(Call& call, auto real, auto... arguments) {
        const int code = real(arguments...);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        std::uint64_t tag = 0;
        if constexpr (Tag != no_tag) tag = journal::hash_text(argument<Tag>(arguments...));
        return end_creation_among_members(call, *last_argument(arguments...), 0, tag);
    }
};

// Attribute callbacks may still use the communicator, so it is forgotten only afterwards. By then
// another thread may have been given its handle.
struct FreeComm {
    static int run(Call& call, auto real, MPI_Comm* variable) {
        const std::uintptr_t handle = variable != nullptr ? key(*variable) : 0;
        const CommInfo* known = comms.find(handle);
        CommInfo freed = known != nullptr ? *known : CommInfo{};
        const int code = real(variable);
        if (code != MPI_SUCCESS || known == nullptr) return end_plainly(call, code);
        call.stop();
        if (const preload::Exclusive section; known->id == freed.id) {
            freed = *known;
            comms.erase(handle);
        }
        if (freed.recorded_id != 0) call.add(event::CommFreed{freed.id});
        add_collective(call, freed, {Op::destroy_handle});
        call.finish();
        return code;
    }
};

inline void define_name(journal::NameOf kind, std::uint32_t id, const char* name) {
    preload::store.define(
        journal::definition::Name{kind, id, {name, strnlen(name, MPI_MAX_OBJECT_NAME - 1)}});
}

struct NameComm {
    static int run(Call& call, auto real, MPI_Comm comm, const char* name) {
        const int code = real(comm, name);
        if (code == MPI_SUCCESS) define_name(journal::NameOf::comm, Comm(comm).accepted().id, name);
        return end_plainly(call, code);
    }
};

}  // namespace trace_run::mpi::TRACE_RUN_BACKEND
