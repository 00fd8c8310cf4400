// Recognises the groups, communicators and windows that different ranks have described alike.
#pragma once

#include <tuple>

#include "output/interner.hpp"
#include "output/summary.hpp"

namespace trace_run::output {

// The ranks that one MPI job has in the trace.
struct Job {
    std::uint32_t first_rank = 0;
    std::uint32_t size = 0;
};

// `none` past the end.
std::uint32_t member_at(const Group& group, std::uint32_t position);
std::vector<std::uint32_t> members_of(const Group& group);

class Communicators {
public:
    struct Comm {
        journal::CommOrigin origin;
        std::uint32_t parent;
        std::uint32_t group;         // none for MPI_COMM_SELF
        std::uint32_t remote_group;  // none unless it is an intercommunicator
        std::string name;

        // Readers find the two predefined ones by their names, whatever the program has called
        // them.
        [[nodiscard]] std::string shown_name() const;
    };
    struct Window {
        std::uint32_t comm;
        std::string name;
    };

    // What one rank's indices stand for; `none` where it has no counterpart.
    struct View {
        std::uint32_t rank = 0;
        std::vector<std::uint32_t> groups;
        std::vector<std::uint32_t> comms;
        std::vector<std::uint32_t> peer_groups;  // of each communicator
        std::vector<std::uint32_t> windows;
    };

    View add(const MpiObjects& objects, const Job& job, std::uint32_t rank);

    // The rank in the trace of the process that `view`'s rank calls `peer`, or `none`.
    [[nodiscard]] std::uint32_t peer(const View& view, std::uint32_t comm,
                                     std::uint32_t peer) const;

    // Of both its groups, ascending.
    [[nodiscard]] std::vector<std::uint32_t> ranks_in(const Comm& comm) const;

    // Members are ranks in the trace. A parent comes before its children.
    [[nodiscard]] const Interner<Group>& groups() const { return groups_; }
    [[nodiscard]] const std::vector<Comm>& comms() const { return comms_; }
    [[nodiscard]] const std::vector<Window>& windows() const { return windows_; }

private:
    // Parent, origin, tag and both groups. All members make the communicators that agree in these
    // in the same order, so that their count completes the identity.
    using Likeness =
        std::tuple<std::uint32_t, journal::CommOrigin, std::uint64_t, std::uint32_t, std::uint32_t>;

    std::uint32_t add_group(Group group, const Job& job);
    void add_comms(const MpiObjects& objects, View& view);

    Interner<Group> groups_;
    Interner<std::pair<Likeness, std::uint32_t>> comm_identities_;
    Interner<std::pair<std::uint32_t, std::uint32_t>> window_identities_;
    std::vector<Comm> comms_;
    std::vector<Window> windows_;
};

}  // namespace trace_run::output
