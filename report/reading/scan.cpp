#include "report/reading/scan.hpp"

namespace trace_run::report {

// Only when a collector asks, so that the trace's numbers do not depend on who has read what.
Index PathTranslation::learn(Index path, CallPaths& paths) {
    std::vector<Index> unknown;
    for (Index up = path; translated_[up] == none; up = own_[up].parent) unknown.push_back(up);
    for (; !unknown.empty(); unknown.pop_back()) {
        const CallPath& own = own_[unknown.back()];
        translated_[unknown.back()] = paths.child(translated_[own.parent], own.region, own.site);
    }
    return translated_[path];
}

}  // namespace trace_run::report
