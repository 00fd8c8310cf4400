#include "report/analysis/sampled_functions.hpp"

#include <algorithm>

#include "journal/python.hpp"
#include "journal/text.hpp"

namespace trace_run::report {
namespace {

// How the names of the languages' own run-time libraries begin.
constexpr std::string_view runtime_modules[] = {
    "libc.so",  "libc-2",     "libm.so",   "libm-2",    "libmvec",     "libpthread", "libdl.so",
    "ld-linux", "linux-vdso", "[vdso]",    "libstdc++", "libc++",      "libgcc_s",   "libgfortran",
    "libgomp",  "libomp",     "libpython", "python3",   "libtrace-run"};

bool is_programs_own(const Region& region) {
    const std::string& file = region.source.file;
    const bool is_nameless = region.name.find("+0x") != std::string::npos;
    if (is_nameless || file.starts_with("/usr/include/") ||
        file.find("sysdeps/") != std::string::npos ||
        journal::python::is_library(region.description))
        return false;
    const std::string_view module = journal::base_name(region.description);
    return std::none_of(std::begin(runtime_modules), std::end(runtime_modules),
                        [module](std::string_view start) { return module.starts_with(start); }) &&
           region.name != "_start";
}

// Its module is its source file.
bool is_python(const Region& region) {
    return region.source.line != 0 && region.description == region.source.file;
}

}  // namespace

SampledFunctions::SampledFunctions(const Definitions& definitions) {
    std::vector<bool> is_own;
    for (const Region& region : definitions.regions) is_own.push_back(is_programs_own(region));
    std::vector<Index> own;  // of each context; none if no frame above it is the program's
    for (const Context& context : definitions.contexts) {
        const Index outer = context.parent == none ? none : own[context.parent];
        const auto index = static_cast<Index>(own.size());
        // What a script calls, such as a BLAS, is not its author's unless it has source lines.
        const bool serves_script = outer != none && context.source == none &&
                                   is_python(definitions.regions[regions_[outer]]);
        own.push_back(is_own[context.region] && !serves_script ? index : outer);
        const Context& shown = own.back() == none ? context : definitions.contexts[own.back()];
        regions_.push_back(shown.region);
        lines_.push_back(shown.source);
    }
}

}  // namespace trace_run::report
