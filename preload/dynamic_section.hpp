// A loaded module's dynamic section. Nothing here calls a string function of libc's: a sanitizer
// stands in for those, and calls our wrappers before it is ready.
#pragma once

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <span>
#include <utility>

#include "journal/system.hpp"

namespace trace_run::preload {

class DynamicSection {
public:
    explicit DynamicSection(const link_map& module) : module_(module) {}

    // Null if the module has none.
    template <class Item>
    [[nodiscard]] const Item* table(Elf64_Sxword tag) const {
        const Elf64_Dyn* entry = find(tag);
        if (entry == nullptr) return nullptr;
        // The loader relocates these entries, unless the dynamic section is read-only.
        const Elf64_Addr address = entry->d_un.d_ptr;
        return reinterpret_cast<const Item*>(address < module_.l_addr ? address + module_.l_addr
                                                                      : address);
    }

    [[nodiscard]] const char* soname() const {
        const Elf64_Dyn* entry = find(DT_SONAME);
        return entry != nullptr ? table<char>(DT_STRTAB) + entry->d_un.d_val : "";
    }

    template <class Visit>
    void for_each_library(Visit visit) const {
        for (const Elf64_Dyn* entry = find(DT_NEEDED); entry != nullptr;
             entry = find(DT_NEEDED, entry + 1)) {
            visit(table<char>(DT_STRTAB) + entry->d_un.d_val);
        }
    }

    // `visit` gets a symbol's name, the word that the loader fills with its address, and its entry.
    template <class Visit>
    void for_each_slot(Visit visit) const {
        const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
        const char* names = table<char>(DT_STRTAB);
        for (const auto& [start, size] :
             {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
            if (find(start) == nullptr || find(size) == nullptr) continue;
            for (const Elf64_Rela& relocation :
                 std::span(table<Elf64_Rela>(start), find(size)->d_un.d_val / sizeof(Elf64_Rela))) {
                if (const std::size_t index = ELF64_R_SYM(relocation.r_info)) {
                    visit(names + symbols[index].st_name,
                          reinterpret_cast<void**>(module_.l_addr + relocation.r_offset),
                          symbols[index]);
                }
            }
        }
    }

private:
    static const Elf64_Dyn* find(Elf64_Sxword tag, const Elf64_Dyn* entry) {
        for (; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
            if (entry->d_tag == tag) return entry;
        }
        return nullptr;
    }
    [[nodiscard]] const Elf64_Dyn* find(Elf64_Sxword tag) const { return find(tag, module_.l_ld); }

    const link_map& module_;
};

inline void overwrite_slot(void** slot, void* value) {
    const std::uintptr_t page_size = getauxval(AT_PAGESZ);
    const std::uintptr_t page = reinterpret_cast<std::uintptr_t>(slot) & -page_size;
    // The page stays writable, since it may hold slots that the loader has yet to fill.
    if (sys::call(SYS_mprotect, page, page_size, PROT_READ | PROT_WRITE) == 0) *slot = value;
}

// Runs `work` while no module can come or go. The lock is recursive.
template <class Work>
void with_modules_locked(Work work) {
    dl_iterate_phdr(
        [](dl_phdr_info*, std::size_t, void* argument) {
            (*static_cast<Work*>(argument))();
            return 1;
        },
        &work);
}

}  // namespace trace_run::preload
