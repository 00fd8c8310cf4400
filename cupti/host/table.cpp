// How the driver and NVTX find the module, and the module its table.
#include <unistd.h>

#include "cupti/host/host.hpp"
#include "interpose/libc_wrapper.hpp"
#include "journal/layout.hpp"
#include "preload/clock.hpp"
#include "preload/hooks.hpp"
#include "preload/pause.hpp"
#include "preload/process.hpp"
#include "preload/store.hpp"

namespace trace_run::cupti::host {
namespace {

namespace layout = journal::layout;

constinit preload::Relaxed<void (*)()> rescue;

TRACE_RUN_HOOKS hooks{.leaving = [] {
    if (void (*const work)() = rescue) work();
}};

bool traces(journal::Api api) {
    return preload::is_tracing() && (preload::gate.chosen & journal::bit(api)) != 0;
}

void define(const Fact& fact) {
    if (!preload::is_tracing()) return;
    std::visit([](const auto& record) { preload::store.define(record); }, fact);
}

// Null if the variable is not one that names an injection library, or nothing is to be injected.
char* module_for(const char* variable) {
    const bool is_wanted = (variable == layout::cuda_injection && traces(journal::Api::cuda)) ||
                           (variable == layout::nvtx_injection && traces(journal::Api::nvtx));
    if (!is_wanted) return nullptr;
    static constinit journal::Path path;
    const preload::Exclusive section;
    if (path.view().empty()) path << preload::library_folder() << "/" << layout::cuda_module;
    return sys::call(SYS_faccessat, AT_FDCWD, path.c_str(), R_OK) == 0 ? path.data() : nullptr;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] constinit const Table trace_run_cuda_table{
    .traces = traces,
    .read_clocks = preload::read_clocks,
    .define = define,
    .name = name,
    .run_as_overhead = run_as_overhead,
    .on_leaving = [](void (*work)()) { rescue = work; },
    .is_paused = [] { return preload::is_paused(); },
    .pause = preload::pause_tracing,
    .resume = preload::resume_tracing,
    .enter = enter,
    .leave = leave,
    .push = push,
    .pop = pop,
    .mark = mark,
    .start = start,
    .end = end,
    .add_clocks = add_clocks,
    .add_work = add_work,
    .add_memory = add_memory,
};

// trace-run sets both variables. This is for where they are missing: after the environment was
// scrubbed, and when the library is preloaded by hand.
TRACE_RUN_EXPORT(char*, getenv, const char* variable) {
    char* value = TRACE_RUN_REAL(getenv)(variable);
    return value != nullptr ? value : module_for(variable);
}

}  // namespace trace_run::cupti::host
