#include "report/scene/labels.hpp"

namespace trace_run::report {
namespace {

static_assert(static_cast<Style>(Activity::overhead) == Style::overhead);

// Ours are named as nvprof names them, and Score-P's as the call that started them.
Style style_on_stream(const Region& region) {
    if (region.is_gpu_idle) return Style::idle;
    return region.is_gpu_copy || region.name.starts_with("hipMemcpy") ? Style::copy : Style::kernel;
}

}  // namespace

Style style_of(const Region& region, bool on_stream) {
    if (on_stream && !region.is_program) return style_on_stream(region);
    return region.api == "nvtx" ? Style::range : static_cast<Style>(region.activity);
}

Labels::Labels(const Definitions& definitions, const CallPaths& paths)
    : defs_(definitions),
      paths_(paths),
      labels_{{"Copy to the device", "copy", Style::copy},
              {"Copy from the device", "copy", Style::copy},
              {"Recording paused", "tracer", Style::overhead},
              {"Trace buffer flush", "tracer", Style::overhead},
              {"Idle between parallel regions", "idle", Style::idle},
              {.name = "Hardly running: no samples",
               .category = "sample",
               .style = Style::idle,
               .is_sampled = true}} {}

Index Labels::look_up(const Call& call, bool on_stream, std::size_t slot) {
    const Region& region = defs_.regions[call.region];
    Label label{region.name, region.api, style_of(region, on_stream)};
    label.is_program = region.is_program;
    if (!region.is_program) label.source = paths_.source(call.path);
    if (call.count > 1) label.style = Style::polling;
    if (on_stream && !region.is_program) {
        label.category = style_names[static_cast<int>(label.style)];
    }
    const Index site = region.is_program ? none : paths_[call.path].site;
    const Index found = number({call.region, site, static_cast<Index>(label.style)}, label);
    if (call.count == 1) {
        if (slot >= of_paths_.size()) of_paths_.resize(2 * slot + 2);
        of_paths_[slot] = {call.region, found};
    }
    return found;
}

Index Labels::of_sampled(Index region) {
    const Region& function = defs_.regions[region];
    return number({region, none, none},
                  {.name = function.name,
                   .category = "sample",
                   .source = function.source.line != 0 ? &function.source : nullptr,
                   .is_sampled = true});
}

Index Labels::number(const Key<3>& key, const Label& label) {
    Index& found = known_[key];
    if (found == 0) {
        found = static_cast<Index>(labels_.size());
        labels_.push_back(label);
    }
    return found;
}

}  // namespace trace_run::report
