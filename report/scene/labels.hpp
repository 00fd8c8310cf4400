// Numbers the labels of slices as they are first needed.
#pragma once

#include "report/reading/call_paths.hpp"
#include "report/reading/flat_map.hpp"
#include "report/reading/visitor.hpp"
#include "report/scene/scene.hpp"

namespace trace_run::report {

Style style_of(const Region& region, bool on_stream);

class Labels {
public:
    // For what a trace tells without a region.
    enum Fixed : Index { copy_to_device, copy_from_device, paused, flushing, no_team, not_running };

    Labels(const Definitions& definitions, const CallPaths& paths);

    Index of_call(const Call& call, bool on_stream) {
        const std::size_t slot = std::size_t{call.path} * 2 + (on_stream ? 1 : 0);
        const bool is_plain = call.count == 1 && slot < of_paths_.size();
        // A program's region has its caller's path.
        if (is_plain && of_paths_[slot].region == call.region) return of_paths_[slot].label;
        return look_up(call, on_stream, slot);
    }
    Index of_sampled(Index region);

    const Label& operator[](Index label) const { return labels_[label]; }
    [[nodiscard]] std::size_t size() const { return labels_.size(); }

private:
    struct Recent {
        Index region = none;
        Index label = none;
    };

    Index look_up(const Call& call, bool on_stream, std::size_t slot);
    Index number(const Key<3>& key, const Label& label);

    const Definitions& defs_;
    const CallPaths& paths_;
    std::vector<Label> labels_;
    FlatMap<3, Index> known_;  // by region, call site and style; 0 for a new one
    std::vector<Recent> of_paths_;
};

}  // namespace trace_run::report
