#include "interpose/regions/symbol_table.hpp"

#include <link.h>

#include <cstring>

#include "journal/text.hpp"
#include "preload/address_table.hpp"
#include "preload/exclusive.hpp"
#include "unwind/capture.hpp"

namespace trace_run::regions {
namespace {

using Bytes = std::span<const char>;

// Empty unless all of them lie within the file.
template <class Item>
std::span<const Item> items_in(Bytes file, std::uint64_t offset, std::uint64_t count) {
    if (offset > file.size() || count > (file.size() - offset) / sizeof(Item)) return {};
    return {reinterpret_cast<const Item*>(file.data() + offset), count};
}

// It stays mapped, for the names that point into it.
Bytes map_file(const preload::Exclusive& section, const char* path) {
    Bytes file;
    preload::aside(section, [&] {
        const sys::File opened(path, O_RDONLY | O_NONBLOCK);
        const long size = sys::call(SYS_lseek, opened.descriptor(), 0, SEEK_END);
        const long start =
            sys::call(SYS_mmap, nullptr, size, PROT_READ, MAP_PRIVATE, opened.descriptor(), 0);
        if (size > 0 && start > 0) file = {reinterpret_cast<const char*>(start), std::size_t(size)};
    });
    return file;
}

std::string_view search(Bytes file, std::uint64_t value) {
    const auto header = items_in<Elf64_Ehdr>(file, 0, 1);
    if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0) return {};
    const auto sections = items_in<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum);
    for (const Elf64_Shdr& table : sections) {
        const bool has_symbols = table.sh_type == SHT_SYMTAB || table.sh_type == SHT_DYNSYM;
        if (!has_symbols || table.sh_link >= sections.size()) continue;
        const Elf64_Shdr& strings = sections[table.sh_link];
        const Bytes names = items_in<char>(file, strings.sh_offset, strings.sh_size);
        for (const Elf64_Sym& symbol :
             items_in<Elf64_Sym>(file, table.sh_offset, table.sh_size / sizeof(Elf64_Sym))) {
            if (symbol.st_value == value && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
                symbol.st_name < names.size()) {
                const char* name = &names[symbol.st_name];
                return {name, strnlen(name, names.size() - symbol.st_name)};
            }
        }
    }
    return {};
}

}  // namespace

std::string_view symbol_at(const void* address) {
    static constinit preload::AddressTable<Bytes> files;  // by the hash of a path and its bias
    const auto start = reinterpret_cast<std::uintptr_t>(address);
    const link_map* module = unwind::place_of(start + 1).module;
    if (module == nullptr) return {};
    const char* path = module->l_name[0] != '\0' ? module->l_name : "/proc/self/exe";
    const std::uint64_t key = (journal::hash_text(path) + module->l_addr) | 1;
    const preload::Exclusive section;
    const Bytes* file = files.find(key);
    if (file == nullptr) file = files.add(key, map_file(section, path));
    return file != nullptr ? search(*file, start - module->l_addr) : std::string_view();
}

}  // namespace trace_run::regions
