#include "interpose/openmp/runtimes.hpp"

#include <dlfcn.h>

#include <cerrno>

#include "journal/text.hpp"
#include "preload/dynamic_section.hpp"
#include "preload/symbols.hpp"

namespace trace_run::openmp {
namespace {

using preload::find_symbol_in;

// The oldest entry of libgomp's interface, which all runtimes that have that interface define.
constexpr const char* proof = "GOMP_parallel_start";

// A module that has called us. Null for a runtime if it has none of its own.
struct Caller {
    preload::Extent code;
    const Runtime* runtime = nullptr;
};

// These change only while the modules are locked.
constinit std::array<Runtime, 16> runtimes{};
constinit std::array<Caller, 256> callers{};
constinit std::atomic<std::size_t> caller_count{0};

bool is_runtime(const link_map* module) {
    return module != preload::own_module() && find_symbol_in(module, proof);
}

const link_map* next_runtime(const link_map* module) {
    while (module != nullptr && !is_runtime(module)) module = module->l_next;
    return module;
}

const link_map* module_at(const void* address) {
    const preload::Extent extent = preload::module_extent(address);
    const link_map* module = _r_debug.r_map;
    while (module != nullptr && !extent.contains(module->l_ld)) module = module->l_next;
    return module;
}

const Runtime* describe(const link_map* module) {
    if (module == nullptr) return nullptr;
    const preload::Extent code = preload::module_extent(module->l_ld);
    Runtime* spare = &runtimes.back();
    for (Runtime& known : runtimes) {
        if (known.module == module && known.code.start == code.start) return &known;
        if (known.module == nullptr && &known < spare) spare = &known;
    }
    const auto query = [&](const char* name) {
        return reinterpret_cast<int (*)()>(find_symbol_in(module, name).address);
    };
    spare->code = code;
    spare->has_ompt = static_cast<bool>(find_symbol_in(module, "ompt_start_tool"));
    spare->thread_number = query("omp_get_thread_num");
    spare->team_size = query("omp_get_num_threads");
    spare->most_threads = query("omp_get_max_threads");
    spare->adjusts_teams = query("omp_get_dynamic");
    for (auto& entry : spare->entries) entry = nullptr;
    spare->module = module;
    return spare;
}

// The runtime to which the loader has bound the module's other OpenMP calls.
const link_map* bound_runtime(const link_map& caller) {
    const link_map* found = nullptr;
    preload::DynamicSection(caller).for_each_slot(
        [&](std::string_view name, void** slot, const Elf64_Sym&) {
            if (found != nullptr || !(name.starts_with("omp_") || name.starts_with("GOMP_")))
                return;
            const link_map* target = module_at(*slot);
            if (target != nullptr && is_runtime(target)) found = target;
        });
    return found;
}

const link_map* module_named(std::string_view name) {
    for (const link_map* module = _r_debug.r_map; module != nullptr; module = module->l_next) {
        if (module->l_ld != nullptr &&
            (preload::DynamicSection(*module).soname() == name ||
             journal::base_name(module->l_name) == journal::base_name(name)))
            return module;
    }
    return nullptr;
}

// The first among the libraries that the module needs, breadth first as the loader searches.
const link_map* needed_runtime(const link_map& caller) {
    static constinit std::array<const link_map*, 512> queue{};
    std::size_t count = 0;
    queue[count++] = &caller;
    for (std::size_t next = 0; next < count; ++next) {
        if (is_runtime(queue[next])) return queue[next];
        preload::DynamicSection(*queue[next]).for_each_library([&](std::string_view name) {
            const link_map* library = module_named(name);
            if (library != nullptr && count < queue.size() &&
                std::count(queue.begin(), queue.begin() + count, library) == 0)
                queue[count++] = library;
        });
    }
    return nullptr;
}

// Only the loader knows which modules were opened RTLD_GLOBAL. Asking it clears a pending dlerror,
// so this is for processes with several runtimes alone.
const void* symbol_in_global_scope() {
    using Lookup = void*(void*, const char*);
    using Error = char*();
    auto* look_up = reinterpret_cast<Lookup*>(preload::find_late_symbol("dlsym").address);
    auto* error = reinterpret_cast<Error*>(preload::find_late_symbol("dlerror").address);
    if (look_up == nullptr || error == nullptr) return nullptr;
    const void* symbol = look_up(RTLD_DEFAULT, proof);
    if (symbol == nullptr) error();
    return symbol;
}

bool has_several_runtimes() {
    const link_map* first = next_runtime(_r_debug.r_map);
    return first != nullptr && next_runtime(first->l_next) != nullptr;
}

const link_map* runtime_of(const link_map* caller, const void* global_symbol) {
    if (!has_several_runtimes()) return next_runtime(_r_debug.r_map);
    if (caller == nullptr || caller == preload::own_module()) return nullptr;
    if (is_runtime(caller)) return caller;
    if (const link_map* bound = bound_runtime(*caller)) return bound;
    const link_map* needed = needed_runtime(*caller);
    return needed != nullptr && global_symbol != nullptr ? module_at(global_symbol) : needed;
}

const Runtime* add_caller(const void* address) {
    bool is_ambiguous = false;
    preload::with_modules_locked([&] { is_ambiguous = has_several_runtimes(); });
    const void* global_symbol = is_ambiguous ? symbol_in_global_scope() : nullptr;
    const Runtime* runtime = nullptr;
    preload::with_modules_locked([&] {
        const link_map* module = module_at(address);
        runtime = describe(runtime_of(module, global_symbol));
        const std::size_t count = caller_count;
        if (module == nullptr || count == callers.size()) return;
        // Our own code is the caller when a body ends in a jump, whichever runtime it uses.
        const bool has_own = module != preload::own_module() && needed_runtime(*module) != nullptr;
        callers[count] = {preload::module_extent(address), has_own ? runtime : nullptr};
        caller_count = count + 1;
    });
    return runtime;
}

void find_programs_runtime() {
    preload::with_modules_locked([] {
        // A constructor that has run before ours may have opened a library with its own.
        const link_map* first = next_runtime(preload::own_module());
        const bool is_needed = first != nullptr && needed_runtime(*_r_debug.r_map) == first;
        if (is_needed) programs_runtime = describe(first);
    });
}

[[gnu::constructor]] void on_load() { find_programs_runtime(); }

// What is called in place of a function that the runtime lacks: the loader would have refused.
void missing_function() { __builtin_trap(); }

}  // namespace

void forget_unloaded_runtimes() {
    if (caller_count == 0) return;
    preload::with_modules_locked([] {
        caller_count = 0;
        for (Runtime& known : runtimes) {
            const link_map* module = _r_debug.r_map;
            while (module != nullptr && module != known.module) module = module->l_next;
            if (module == nullptr) known.module = nullptr;
        }
    });
}

void* Runtime::look_up(std::size_t index, const char* name) const {
    void* address = find_symbol_in(module, name).address;
    if (address == nullptr) address = preload::find_late_symbol(name).address;
    if (address == nullptr) return reinterpret_cast<void*>(missing_function);
    entries[index] = address;
    return address;
}

const Runtime& search_runtime(const void* caller) {
    const std::span known(callers.data(), caller_count.load());
    const auto found =
        std::ranges::find_if(known, [&](const Caller& each) { return each.code.contains(caller); });
    const int saved_errno = errno;
    const Runtime* runtime = found != known.end() ? found->runtime : add_caller(caller);
    if (runtime == nullptr) runtime = last_runtime;
    if (runtime == nullptr || runtime->module == nullptr) {
        preload::with_modules_locked([&] { runtime = describe(next_runtime(_r_debug.r_map)); });
    }
    errno = saved_errno;
    static constinit const Runtime no_runtime{.has_ompt = true};
    return runtime != nullptr ? *(last_runtime = runtime) : no_runtime;
}

}  // namespace trace_run::openmp
