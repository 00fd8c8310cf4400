// The tree of call paths that a trace shows, from Enter records and calling contexts alike.
#pragma once

#include <unordered_map>

#include "report/reading/definitions.hpp"

namespace trace_run::report {

// The lines within the program's own functions do not tell paths apart. Call sites do.
struct CallPath {
    Index parent = none;
    Index region = none;
    Index site = none;  // in Definitions::sources: the line that called it
};

class CallPaths {
public:
    // Outside every region but the program's own; it has no region.
    static constexpr Index root = 0;
    static constexpr std::string_view root_name = "(computation)";

    explicit CallPaths(const Definitions& definitions);

    Index child(Index parent, Index region, Index site) {
        const CallPath path{parent, region, site};
        Index& recent = recent_[Hash{}(path)*0xff51afd7ed558ccd >> (64 - recent_bits)];
        return Equal{}(paths_[recent], path) ? recent : look_up(path, recent);
    }
    Index of_context(Index context);
    // The path of the code that made a call, which was entered as a context that has a parent. It
    // ends in the function that has the call's line, even if that was inlined.
    Index caller_of(Index call, Index site) {
        const Caller& known = callers_[call];
        return known.path != none && known.site == site ? known.path : look_up_caller(call, site);
    }

    const CallPath& operator[](Index path) const { return paths_[path]; }
    [[nodiscard]] std::size_t size() const { return paths_.size(); }

    // "MPI_Send"; "(computation)" for the root.
    [[nodiscard]] std::string_view name(Index path) const;
    // The function that called it, or nothing.
    [[nodiscard]] std::string_view caller(Index path) const;
    // Its call site; without one, for a function of the program's, where that is defined; or null.
    [[nodiscard]] const SourceLine* source(Index path) const;
    // "halo (halo.c:12)", with whichever of the caller and the call site is known.
    [[nodiscard]] std::string site(Index path) const;
    // "MPI_Send (halo.c:12)", "MPI_Send (in halo)", "relax (solver.c:40)".
    [[nodiscard]] std::string describe(Index path) const;

private:
    static constexpr int recent_bits = 12;

    struct Caller {
        Index site = none;
        Index path = none;
    };
    struct Hash {
        std::size_t operator()(const CallPath& path) const noexcept {
            return (std::size_t{path.parent} << 32 | path.region) + path.site * 0x9e3779b97f4a7c15;
        }
    };
    struct Equal {
        bool operator()(const CallPath& one, const CallPath& other) const {
            return one.parent == other.parent && one.region == other.region &&
                   one.site == other.site;
        }
    };

    Index look_up(const CallPath& path, Index& recent);
    Index look_up_caller(Index call, Index site);

    const Definitions& definitions_;
    std::vector<CallPath> paths_{1};
    std::unordered_map<CallPath, Index, Hash, Equal> known_;
    std::vector<Index> recent_;  // in front of known_: a path for each value of a short hash
    std::vector<Index> of_contexts_;
    std::vector<Caller> callers_;  // by the context of the call
};

}  // namespace trace_run::report
