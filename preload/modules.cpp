#include "preload/modules.hpp"

#include <link.h>
#include <sys/auxv.h>

#include <span>

#include "journal/python.hpp"
#include "preload/gate.hpp"
#include "preload/hooks.hpp"
#include "preload/process.hpp"
#include "preload/store.hpp"
#include "preload/symbols.hpp"

namespace trace_run::preload {
namespace {

using Segments = std::span<const Elf64_Phdr>;

struct Loaded {
    Extent extent;
    std::uintptr_t bias = 0;
    std::string_view name;
    std::string_view build_id;

    [[nodiscard]] std::uint64_t fingerprint() const {
        return journal::hash_text(name, journal::hash_text(build_id)) ^ extent.start;
    }
};

struct Known {
    std::uint64_t fingerprint = 0;
    std::uintptr_t start = 0;
    std::uint32_t id = 0;
    Relaxed<bool> loaded;
};

// Readers take no lock: an entry is complete before the count includes it.
template <class Item, std::size_t Capacity>
class GrowingList {
public:
    [[nodiscard]] std::span<Item> items() { return {items_.data(), size_.load()}; }

    template <class Fill>
    void add(const Exclusive& /*section*/, Fill fill) {
        if (size_ == Capacity) return;
        fill(items_[size_]);
        ++size_;
    }

    void clear() { size_ = 0; }

private:
    std::array<Item, Capacity> items_{};
    std::atomic<std::size_t> size_{0};
};

constinit GrowingList<Known, 8192> known_modules;
constinit GrowingList<Extent, 64> program_code;

std::string_view build_id_in(Segments segments, std::uintptr_t bias) {
    for (const Elf64_Phdr& segment : segments) {
        if (segment.p_type != PT_NOTE) continue;
        const std::size_t unit = segment.p_align == 8 ? 8 : 4;
        const auto padded = [&](std::size_t size) { return (size + unit - 1) / unit * unit; };
        const auto* notes = reinterpret_cast<const char*>(bias + segment.p_vaddr);
        for (std::size_t offset = 0; offset + sizeof(Elf64_Nhdr) <= segment.p_memsz;) {
            const auto& note = *reinterpret_cast<const Elf64_Nhdr*>(notes + offset);
            const std::size_t content = padded(offset + sizeof note + note.n_namesz);
            if (content + note.n_descsz > segment.p_memsz) break;
            if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
                std::memcmp(&note + 1, "GNU", sizeof "GNU") == 0) {
                return {notes + content, std::min<std::size_t>(note.n_descsz, 64)};
            }
            offset = padded(content + note.n_descsz);
        }
    }
    return {};
}

Loaded describe(const char* name, std::uintptr_t bias, Segments segments) {
    Loaded module{{~std::uintptr_t{0}, 0}, bias, name, build_id_in(segments, bias)};
    for (const Elf64_Phdr& segment : segments) {
        if (segment.p_type != PT_LOAD) continue;
        module.extent.start = std::min(module.extent.start, bias + segment.p_vaddr);
        module.extent.end = std::max(module.extent.end, bias + segment.p_vaddr + segment.p_memsz);
    }
    return module.extent.end != 0 ? module : Loaded{};
}

// `start` is the lowest address that the module has mapped.
Loaded describe(const link_map& module, const void* start) {
    if (&module == _r_debug.r_map) {
        return describe(
            "", module.l_addr,
            {reinterpret_cast<const Elf64_Phdr*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)});
    }
    const auto* file = static_cast<const Elf64_Ehdr*>(start);
    if (std::memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 ||
        file->e_phoff + file->e_phnum * sizeof(Elf64_Phdr) > 4096) {
        return {};
    }
    const void* segments = static_cast<const char*>(start) + file->e_phoff;
    return describe(module.l_name, module.l_addr,
                    {static_cast<const Elf64_Phdr*>(segments), file->e_phnum});
}

// The start of glibc's struct dl_find_object, which older headers lack.
struct FoundObject {
    std::uint64_t flags;
    const void* map_start;
    const void* map_end;
    const link_map* module;
    std::array<std::uint64_t, 16> rest;
};

// _dl_find_object (glibc 2.35) takes no lock, which a signal handler needs.
bool locate_without_lock(const void* address, Loaded& result) {
    static constinit Relaxed<void*> find_object;
    static constinit Relaxed<bool> looked;
    if (!looked) {
        find_object = find_symbol_in(libc_module(), "_dl_find_object").address;
        looked = true;
    }
    void* function = find_object;
    if (function == nullptr) return false;
    FoundObject found{};
    if (reinterpret_cast<int (*)(const void*, FoundObject*)>(function)(address, &found) != 0) {
        return true;
    }
    result = describe(*found.module, found.map_start);
    return true;
}

Loaded locate(const void* address) {
    struct Search {
        const void* address;
        Loaded found;
    } search{address, {}};
    if (locate_without_lock(address, search.found) || local.unobserved) return search.found;
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t, void* argument) {
            auto& wanted = *static_cast<Search*>(argument);
            const Loaded module =
                describe(info->dlpi_name, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum});
            if (module.extent.contains(wanted.address)) wanted.found = module;
            return wanted.found.extent.end != 0 ? 1 : 0;
        },
        &search);
    return search.found;
}

std::uint32_t known_id(std::uint64_t fingerprint) {
    for (Known& known : known_modules.items()) {
        if (known.fingerprint != fingerprint) continue;
        known.loaded = true;
        return known.id;
    }
    return 0;
}

std::string_view path_of(const Exclusive& section, std::string_view name) {
    if (name.empty()) return executable_path();
    return name.find('/') == std::string_view::npos ? name : absolute_path(section, name);
}

std::uint32_t id_of(const Loaded& module) {
    if (module.extent.end == 0) return 0;
    const std::uint64_t fingerprint = module.fingerprint();
    if (const std::uint32_t id = known_id(fingerprint)) return id;
    const Exclusive section;
    if (known_id(fingerprint) == 0) {
        known_modules.add(section, [&](Known& known) {
            known.fingerprint = fingerprint;
            known.start = module.extent.start;
            known.id = store.next(journal::Counter::module);
            store.define(journal::definition::Module{
                known.id, module.bias, path_of(section, module.name), module.build_id});
        });
        run_hooks(&Hooks::module_defined, module.extent.start);
    }
    return known_id(fingerprint);
}

}  // namespace

Extent module_extent(const void* address) { return locate(address).extent; }

std::uint32_t module_id(const void* address) {
    const auto number = reinterpret_cast<std::uintptr_t>(address);
    return journal::python::is_line(number) ? journal::python::module_of(number)
                                            : id_of(locate(address));
}

std::uint32_t module_id(const link_map& module, const void* start) {
    return id_of(describe(module, start));
}

void for_each_unloaded_module(void (*forget)(std::uint32_t id)) {
    // The loader's lock keeps other threads from unloading what is being read.
    dl_iterate_phdr(
        [](dl_phdr_info*, std::size_t, void* argument) {
            for (Known& known : known_modules.items()) {
                const auto* start = reinterpret_cast<const void*>(known.start);
                if (!known.loaded || locate(start).fingerprint() == known.fingerprint) continue;
                known.loaded = false;
                reinterpret_cast<void (*)(std::uint32_t)>(argument)(known.id);
            }
            return 1;
        },
        reinterpret_cast<void*>(forget));
}

void reset_modules() { known_modules.clear(); }

void mark_as_program_code(const void* address) {
    if (is_program_code(address)) return;
    const Extent extent = module_extent(address);
    // A tail call can make these two look like the caller.
    if (extent.end == 0 || extent.contains(_DYNAMIC) || extent.contains(libc_module()->l_ld))
        return;
    const Exclusive section;
    program_code.add(section, [&](Extent& added) { added = extent; });
}

bool is_program_code(const void* address) {
    if (journal::python::is_line(reinterpret_cast<std::uintptr_t>(address))) return true;
    const std::span<Extent> extents = program_code.items();
    return std::any_of(extents.begin(), extents.end(),
                       [&](const Extent& extent) { return extent.contains(address); });
}

}  // namespace trace_run::preload
