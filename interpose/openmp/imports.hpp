// What a loaded module takes from others, read from its dynamic section.
#pragma once

#include <link.h>

#include <span>
#include <string_view>

namespace trace_run::openmp {

class Imports {
public:
    explicit Imports(const link_map& module) : module_(module) {}

    [[nodiscard]] std::string_view soname() const {
        const Elf64_Dyn* entry = find(DT_SONAME);
        return entry != nullptr ? table<char>(DT_STRTAB) + entry->d_un.d_val : "";
    }

    template <class Visit>
    void for_each_library(Visit visit) const {
        for (const Elf64_Dyn* entry = module_.l_ld; entry->d_tag != DT_NULL; ++entry) {
            if (entry->d_tag == DT_NEEDED) visit(table<char>(DT_STRTAB) + entry->d_un.d_val);
        }
    }

    // `visit` gets a symbol's name, and the word that the loader fills with its address.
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
                    visit(std::string_view(names + symbols[index].st_name),
                          reinterpret_cast<void**>(module_.l_addr + relocation.r_offset));
                }
            }
        }
    }

private:
    [[nodiscard]] const Elf64_Dyn* find(Elf64_Sxword tag) const {
        const Elf64_Dyn* entry = module_.l_ld;
        while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
        return entry->d_tag == tag ? entry : nullptr;
    }

    // The loader relocates these entries, unless the dynamic section is read-only.
    template <class Item>
    [[nodiscard]] const Item* table(Elf64_Sxword tag) const {
        const Elf64_Dyn* entry = find(tag);
        const Elf64_Addr address = entry != nullptr ? entry->d_un.d_ptr : 0;
        return reinterpret_cast<const Item*>(address < module_.l_addr ? address + module_.l_addr
                                                                      : address);
    }

    const link_map& module_;
};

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

}  // namespace trace_run::openmp
