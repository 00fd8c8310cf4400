// Finds the real definitions of the functions that we wrap.
//
// dlsym will not do: it allocates, clears a pending dlerror, is not safe in a signal handler, and
// cannot see libraries that were opened RTLD_LOCAL, as mpi4py opens libmpi.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <span>

struct link_map;

namespace trace_run::preload {

struct Symbol {
    void* address = nullptr;
    const link_map* module = nullptr;

    explicit operator bool() const { return address != nullptr; }
};

// Libc keeps superseded versions of a few functions, for programs that were linked long ago.
enum class Version : bool { usual, superseded };

// The definition of `name`, if `module` has one.
Symbol find_symbol_in(const link_map* module, const char* name, Version version = Version::usual);

// The first definition in a module that was loaded after this library. This takes no lock, and so
// is for names that libc defines: the search ends there, before modules that may come and go.
Symbol find_next_symbol(const char* name, Version version = Version::usual);

// The same for any name, under the loader's lock.
Symbol find_late_symbol(const char* name);

// The same for an address that is kept for good: its module will not be unloaded.
Symbol find_lasting_symbol(const char* name);
// Sees to that, before each dlclose. Only there does a dlopen of ours leave dlerror as it would be.
void pin_lasting_modules();

// The definition that the program's own references resolve to, under the loader's lock.
Symbol find_first_symbol(const char* name);

// Hides these exports of this library from the modules that are loaded from now on.
void withdraw_symbols(std::span<const char* const> names);

const link_map* own_module();
const link_map* libc_module();

template <std::size_t Size>
struct Name {
    consteval Name(const char (&literal)[Size]) { std::copy_n(literal, Size, text); }
    char text[Size]{};
};

// The function that our wrapper of that name stands in front of.
template <Name name, class Signature, Version version = Version::usual>
[[gnu::always_inline]] inline Signature* next() {
    static constinit std::atomic<void*> known{nullptr};
    void* address = known.load(std::memory_order_relaxed);
    if (address == nullptr) [[unlikely]] {
        address = find_next_symbol(name.text, version).address;
        known.store(address, std::memory_order_relaxed);
    }
    return reinterpret_cast<Signature*>(address);
}

}  // namespace trace_run::preload
