// Names the places from which calls were made.
#pragma once

#include <algorithm>

#include "output/summary.hpp"
#include "unwind/symbolizer.hpp"

namespace trace_run::output {

// Innermost first.
inline const std::vector<unwind::Frame>& frames_at(unwind::Symbolizer& symbolizer,
                                                   const Module& module,
                                                   std::uint64_t return_address,
                                                   std::uint64_t function_offset = 0) {
    const auto within_call = [](std::uint64_t after) { return after - (after != 0 ? 1 : 0); };
    return symbolizer
        .resolve(module.path, module.build_id, within_call(return_address),
                 within_call(function_offset))
        .frames;
}

inline bool is_in_system_header(const unwind::Frame& frame) {
    return frame.file.starts_with("/usr/include/") || frame.file.ends_with("/trace_run.h") ||
           frame.file.ends_with("trace_run.f90") ||
           frame.file.find("/include/c++/") != std::string::npos;
}

// The innermost function, inlined or not, that the program's author wrote: std::mutex::lock and a
// fortified read say nothing of where the call is.
inline const unwind::Frame& caller_at(unwind::Symbolizer& symbolizer, const Module& module,
                                      std::uint64_t return_address) {
    const std::vector<unwind::Frame>& frames = frames_at(symbolizer, module, return_address);
    return *std::find_if_not(frames.begin(), frames.end() - 1, is_in_system_header);
}

// The process knows a function of -finstrument-functions only by its address.
inline void name_compiled_functions(unwind::Symbolizer& symbolizer, Contents& contents) {
    for (Function& function : contents.functions) {
        Origin& origin = function.origin.value;
        if (function.role == journal::Role::script_function) origin.module = none;
        if (origin.module == none) continue;
        const Module& module = contents.modules.at(origin.module);
        const unwind::Frame& own = frames_at(symbolizer, module, origin.address + 1).back();
        function.name = own.function;
        origin = {own.declaration_file.empty() ? module.path : own.declaration_file,
                  own.declaration_line, own.mangled};
    }
}

}  // namespace trace_run::output
