// Names OpenMP's constructs by their places in the source, as in "!$omp parallel @solver.c:40".
#pragma once

#include <fmt/core.h>

#include <utility>

#include "journal/text.hpp"
#include "output/merge/call_sites.hpp"

namespace trace_run::output {

inline void name_constructs(unwind::Symbolizer& symbolizer, Contents& contents) {
    for (Function& function : contents.functions) {
        if (!function.is_directive() || function.origin->module == none) continue;
        const Origin place = std::exchange(function.origin.value, {});
        const unwind::Frame& frame =
            caller_at(symbolizer, contents.modules.at(place.module), place.address);
        // Without a symbol, the part's name has all that is known.
        if (frame.line == 0 && frame.function.find("+0x") != std::string::npos) continue;
        const std::string_view mark = journal::openmp::place_mark;
        function.name.resize(function.name.find(mark) + mark.size());
        if (frame.line == 0) {
            function.name += fmt::format("{}:{:#x}", frame.function, place.address);
            continue;
        }
        function.name += fmt::format("{}:{}", journal::base_name(frame.file), frame.line);
        function.origin->file = frame.file;
        function.origin->line = frame.line;
    }
}

}  // namespace trace_run::output
