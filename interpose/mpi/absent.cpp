#include "interpose/mpi/absent.hpp"

#include "interpose/mpi/dispatch.hpp"
#include "preload/dynamic_section.hpp"
#include "preload/modules.hpp"
#include "preload/symbols.hpp"

namespace trace_run::mpi {
namespace {

// For dlsym, and for the modules that are yet to be loaded.
void withdraw_absent_functions() {
    static constinit std::array<SymbolName, entry_count> texts{};
    static constinit std::array<const char*, entry_count> names{};
    std::size_t count = 0;
    for (std::size_t entry = 0; entry < entry_count; ++entry) {
        texts[count] = symbol_of(entry);
        names[count] = texts[count].c_str();
        if (!preload::find_late_symbol(names[count])) ++count;
    }
    preload::withdraw_symbols({names.data(), count});
}

// For the modules that the loader has bound already.
void clear_weak_references() {
    const preload::Extent ours = preload::module_extent(&functions);
    const auto clear_if_absent = [&](const char* name, void** slot, const Elf64_Sym& symbol) {
        if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK || symbol.st_shndx != SHN_UNDEF) return;
        const std::string_view text = name;
        if ((text.starts_with("MPI_") || text.starts_with("PMPI_")) && ours.contains(*slot) &&
            !preload::find_first_symbol(name)) {
            preload::overwrite_slot(slot, nullptr);
        }
    };
    preload::with_modules_locked([&] {
        for (const link_map* module = _r_debug.r_map; module != nullptr; module = module->l_next)
            preload::DynamicSection(*module).for_each_slot(clear_if_absent);
    });
}

// A program that is linked against its MPI may ask before its first call. MPI_Init alone could be
// another tool's, in front of an MPI that is yet to be loaded.
[[gnu::constructor]] void hide_at_start() {
    if (preload::find_late_symbol("PMPI_Init")) hide_absent_functions();
}

}  // namespace

void hide_absent_functions() {
    static constinit std::atomic<bool> is_done{false};
    if (is_done.exchange(true)) return;
    withdraw_absent_functions();
    clear_weak_references();
}

}  // namespace trace_run::mpi
