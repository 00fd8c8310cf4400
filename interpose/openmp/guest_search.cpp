// Finds the program's own OMPT tool, in the order that the standard gives.
#include <dlfcn.h>

#include <cstdlib>

#include "interpose/openmp/guest.hpp"
#include "journal/text.hpp"
#include "preload/dynamic_section.hpp"
#include "preload/symbols.hpp"

namespace trace_run::openmp::guest {
namespace {

constexpr const char* entry_name = "ompt_start_tool";

// Before glibc 2.34 these are not libc's; but a runtime with OMPT has loaded them.
template <class Signature>
Signature* loader_function(const char* name) {
    return reinterpret_cast<Signature*>(preload::find_first_symbol(name).address);
}

// Where a tool has none, this is the runtime's own, which asks the modules after it.
ompt::StartTool in_address_space() {
    void* found = nullptr;
    preload::with_modules_locked([&] {
        for (const link_map* module = _r_debug.r_map; module != nullptr && found == nullptr;
             module = module->l_next) {
            if (module != preload::own_module())
                found = preload::find_symbol_in(module, entry_name).address;
        }
    });
    return reinterpret_cast<ompt::StartTool>(found);
}

ompt::Tool* start_library(std::string_view name, unsigned version, const char* runtime) {
    auto* open = loader_function<void*(const char*, int)>("dlopen");
    auto* look_up = loader_function<void*(void*, const char*)>("dlsym");
    auto* close = loader_function<int(void*)>("dlclose");
    if (name.empty() || open == nullptr || look_up == nullptr || close == nullptr) return nullptr;
    journal::Path path;
    path << name;
    void* library = open(path.c_str(), RTLD_LAZY);
    if (library == nullptr) return nullptr;
    const auto entry = reinterpret_cast<ompt::StartTool>(look_up(library, entry_name));
    ompt::Tool* tool = entry != nullptr ? entry(version, runtime) : nullptr;
    if (tool == nullptr) close(library);
    return tool;
}

}  // namespace

ompt::Tool* start(unsigned version, const char* runtime) {
    const ompt::StartTool linked = in_address_space();
    ompt::Tool* tool = linked != nullptr ? linked(version, runtime) : nullptr;
    const char* libraries = std::getenv("OMP_TOOL_LIBRARIES");
    for (std::string_view rest = libraries != nullptr ? libraries : "";
         tool == nullptr && !rest.empty();) {
        tool = start_library(journal::take_until(rest, ':'), version, runtime);
    }
    // LLVM's runtime tries this last. It tells ThreadSanitizer how the threads synchronise.
    if (tool == nullptr && preload::find_first_symbol("__tsan_init"))
        tool = start_library("libarcher.so", version, runtime);
    return tool;
}

void get_ahead(ompt::StartTool ours) {
    const link_map* first = preload::find_first_symbol(entry_name).module;
    if (first == preload::own_module()) return;
    preload::with_modules_locked([&] {
        for (const link_map* module = _r_debug.r_map; module != nullptr; module = module->l_next) {
            if (module == first || !preload::find_symbol_in(module, "__kmpc_fork_call")) continue;
            preload::DynamicSection(*module).for_each_slot(
                [&](std::string_view name, void** slot, const Elf64_Sym&) {
                    if (name == entry_name)
                        preload::overwrite_slot(slot, reinterpret_cast<void*>(ours));
                });
        }
    });
}

}  // namespace trace_run::openmp::guest
