#include "preload/sanitizers.hpp"

#include <link.h>

#include "preload/dynamic_section.hpp"
#include "preload/symbols.hpp"

namespace trace_run::preload {

const link_map* sanitizer_module() {
    // It must come before libc, where modules neither come nor go.
    const link_map* libc = libc_module();
    for (const link_map* module = _r_debug.r_map; module != libc; module = module->l_next) {
        if (find_symbol_in(module, "__interceptor_malloc")) return module;
    }
    return nullptr;
}

void bypass_sanitizer() {
    if (sanitizer_module() == nullptr) return;
    const link_map* libc = libc_module();
    const auto bind_to_libc = [&](const char* name, void** slot, const Elf64_Sym& symbol) {
        if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) return;
        if (void* real = find_symbol_in(libc, name).address) overwrite_slot(slot, real);
    };
    DynamicSection(*own_module()).for_each_slot(bind_to_libc);
}

journal::ApiSet sanitizers_apis() {
    using journal::Api;
    const link_map* module = sanitizer_module();
    if (module == nullptr) return 0;
    // A wrapper's frame would end the stack of each allocation, and a lock that is tried first has
    // no place in the order of locks.
    return bit(Api::malloc) | (find_symbol_in(module, "__tsan_init") ? bit(Api::pthread) : 0);
}

}  // namespace trace_run::preload
