#include "preload/symbols.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "journal/system.hpp"
#include "preload/dynamic_section.hpp"
#include "preload/exclusive.hpp"

namespace trace_run::preload {
namespace {

// Not libc's functions: a sanitizer stands in for those, and calls our wrappers before it is ready.
const char* after_prefix(const char* text, const char* prefix) {
    for (; *prefix != '\0'; ++text, ++prefix) {
        if (*text != *prefix) return nullptr;
    }
    return text;
}

bool is_same(const char* text, const char* other) {
    const char* rest = after_prefix(text, other);
    return rest != nullptr && *rest == '\0';
}

struct Tables {
    const Elf64_Sym* symbols = nullptr;
    const char* names = nullptr;
    const Elf64_Half* versions = nullptr;
    const std::uint32_t* gnu_hash = nullptr;
    const std::uint32_t* old_hash = nullptr;
    Version wanted = Version::usual;
};

Tables tables_of(const link_map& module) {
    const DynamicSection section(module);
    return {.symbols = section.table<Elf64_Sym>(DT_SYMTAB),
            .names = section.table<char>(DT_STRTAB),
            .versions = section.table<Elf64_Half>(DT_VERSYM),
            .gnu_hash = section.table<std::uint32_t>(DT_GNU_HASH),
            .old_hash = section.table<std::uint32_t>(DT_HASH)};
}

bool defines(const Tables& tables, std::uint32_t index, const char* name) {
    constexpr Elf64_Half not_the_default = 0x8000;
    const Elf64_Sym& symbol = tables.symbols[index];
    const bool is_superseded =
        tables.versions != nullptr && (tables.versions[index] & not_the_default) != 0;
    return symbol.st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL &&
           is_superseded == (tables.wanted == Version::superseded) &&
           is_same(tables.names + symbol.st_name, name);
}

std::uint32_t search_gnu_hash(const Tables& tables, const char* name) {
    std::uint32_t hash = 5381;
    for (const char* c = name; *c != '\0'; ++c) hash = hash * 33 + static_cast<unsigned char>(*c);
    const std::uint32_t bucket_count = tables.gnu_hash[0];
    const std::uint32_t first_symbol = tables.gnu_hash[1];
    const std::uint32_t* buckets = tables.gnu_hash + 4 + 2 * std::size_t{tables.gnu_hash[2]};
    const std::uint32_t* chain = buckets + bucket_count;
    if (bucket_count == 0) return 0;
    for (std::uint32_t index = buckets[hash % bucket_count]; index != 0; ++index) {
        const std::uint32_t link = chain[index - first_symbol];
        if ((link | 1) == (hash | 1) && defines(tables, index, name)) return index;
        if ((link & 1) != 0) break;
    }
    return 0;
}

std::uint32_t search_old_hash(const Tables& tables, const char* name) {
    std::uint32_t hash = 0;
    for (const char* c = name; *c != '\0'; ++c) {
        hash = (hash << 4) + static_cast<unsigned char>(*c);
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const std::uint32_t bucket_count = tables.old_hash[0];
    const std::uint32_t* buckets = tables.old_hash + 2;
    std::uint32_t index = bucket_count == 0 ? 0 : buckets[hash % bucket_count];
    while (index != 0 && !defines(tables, index, name)) index = buckets[bucket_count + index];
    return index;
}

std::uint32_t search_tables(const Tables& tables, const char* name) {
    if (tables.gnu_hash != nullptr) return search_gnu_hash(tables, name);
    return tables.old_hash != nullptr ? search_old_hash(tables, name) : 0;
}

bool is_vdso(const link_map& module) {
    return module.l_name != nullptr && after_prefix(module.l_name, "linux-") != nullptr;
}

Symbol search_from(const link_map* module, const char* name, Version version = Version::usual) {
    for (; module != nullptr; module = module->l_next) {
        if (is_vdso(*module)) continue;
        if (const Symbol symbol = find_symbol_in(module, name, version)) return symbol;
    }
    return {};
}

Symbol search_locked(const link_map* first, const char* name) {
    Symbol found;
    with_modules_locked([&] { found = search_from(first, name); });
    return found;
}

// An MPI's C library, its bindings, and the tools in front of them.
constinit std::array<std::atomic<const link_map*>, 16> lasting_modules{};
constinit std::atomic<std::size_t> pinned_count{0};

}  // namespace

Symbol find_symbol_in(const link_map* module, const char* name, Version version) {
    if (module == nullptr) return {};
    Tables tables = tables_of(*module);
    tables.wanted = version;
    const std::uint32_t index = search_tables(tables, name);
    if (index == 0) return {};
    const Elf64_Sym& symbol = tables.symbols[index];
    auto* address = reinterpret_cast<void*>(module->l_addr + symbol.st_value);
    if (ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC) {
        address = reinterpret_cast<void* (*)(unsigned long)>(address)(getauxval(AT_HWCAP));
    }
    return {address, module};
}

void withdraw_symbols(std::span<const char* const> names) {
    // The table is read-only and shares no page with code: the library is linked -z separate-code.
    const Tables tables = tables_of(*own_module());
    const std::uintptr_t page_size = getauxval(AT_PAGESZ);
    const auto entry_of = [&](const char* name) {
        return const_cast<Elf64_Sym*>(tables.symbols + search_tables(tables, name));
    };
    const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(tables.symbols) & -page_size;
    std::uintptr_t end = start;
    for (const char* name : names) {
        end = std::max(end, reinterpret_cast<std::uintptr_t>(entry_of(name) + 1));
    }
    if (end == start || sys::call(SYS_mprotect, start, end - start, PROT_READ | PROT_WRITE) != 0) {
        return;
    }
    for (const char* name : names) entry_of(name)->st_info = ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE);
    sys::call(SYS_mprotect, start, end - start, PROT_READ);
}

const link_map* own_module() {
    const link_map* module = _r_debug.r_map;
    while (module != nullptr && module->l_ld != _DYNAMIC) module = module->l_next;
    return module;
}

const link_map* libc_module() { return search_from(_r_debug.r_map, "gnu_get_libc_version").module; }

Symbol find_next_symbol(const char* name, Version version) {
    // With LD_PRELOAD="libc.so.6 ours" nothing follows us.
    Symbol symbol = search_from(own_module()->l_next, name, version);
    if (!symbol) symbol = find_symbol_in(libc_module(), name, version);
    // libc may keep a function for old programs alone.
    return symbol ? symbol : find_symbol_in(libc_module(), name, Version::superseded);
}

Symbol find_late_symbol(const char* name) { return search_locked(own_module()->l_next, name); }

Symbol find_lasting_symbol(const char* name) {
    const Symbol symbol = find_late_symbol(name);
    for (std::atomic<const link_map*>& place : lasting_modules) {
        const link_map* holder = nullptr;
        if (place.compare_exchange_strong(holder, symbol.module) || holder == symbol.module) break;
    }
    return symbol;
}

void pin_lasting_modules() {
    for (std::size_t index = pinned_count;
         index < lasting_modules.size() && lasting_modules[index] != nullptr; ++index) {
        const Unobserved ours;
        dlopen(lasting_modules[index].load()->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
        pinned_count = index + 1;
    }
}

Symbol find_first_symbol(const char* name) { return search_locked(_r_debug.r_map, name); }

}  // namespace trace_run::preload
