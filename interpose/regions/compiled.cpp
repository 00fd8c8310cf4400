// The hooks that -finstrument-functions calls. The merge names the functions.
#include "interpose/libc_wrapper.hpp"
#include "interpose/regions/regions.hpp"
#include "interpose/regions/symbol_table.hpp"
#include "preload/address_table.hpp"
#include "preload/filter.hpp"
#include "preload/hooks.hpp"
#include "preload/process.hpp"

namespace trace_run::regions {
namespace {

constexpr Function compiled{"(compiled function)", journal::Api::functions,
                            journal::Role::compiled_function};

// Like a return address, it lies one past the place that it means.
const void* place_of(const void* function) { return static_cast<const char*>(function) + 1; }

struct Verdict {
    std::uint32_t unloads;
    bool is_filtered;
};

constinit preload::AddressTable<Verdict> verdicts;
constinit std::atomic<std::uint32_t> unloads{1};

TRACE_RUN_HOOKS compiled_hooks{.unloaded = [] { ++unloads; }};

void note_idle_file_rules(const preload::Exclusive& /*section*/) {
    static constinit bool has_looked = false;
    if (std::exchange(has_looked, true)) return;
    const filter::Rules rules = preload::call_filter().rules();
    if (std::any_of(rules.begin(), rules.end(), [](const filter::Rule& rule) {
            return rule.subject == filter::Rule::Subject::file && rule.excludes;
        })) {
        preload::leave_note(
            "the filter's rules for files do not apply to the functions of "
            "-finstrument-functions; exclude those by name");
    }
}

[[gnu::noinline]] bool is_function_filtered(const void* function) {
    const auto key = reinterpret_cast<std::uintptr_t>(function);
    const Verdict* known = verdicts.find(key);
    if (known != nullptr && known->unloads == unloads) return known->is_filtered;
    const bool is_filtered = preload::is_symbol_filtered(symbol_at(function));
    const preload::Exclusive section;
    note_idle_file_rules(section);
    if (Verdict* verdict = verdicts.find_or_add(key, {})) *verdict = {unloads, is_filtered};
    return is_filtered;
}

// longjmp calls no hook, and nor does an exception in clang's code. But a function that still runs
// lies above the next one on the stack, unless that is in line within it.
[[gnu::always_inline]] inline bool is_over(const Open& open, const Activation& next) {
    constexpr std::uintptr_t on_another_stack = 256 * std::uintptr_t{1024};
    const Activation& own = open.activation;
    const std::uintptr_t rise =
        reinterpret_cast<std::uintptr_t>(next.frame) - reinterpret_cast<std::uintptr_t>(own.frame);
    return rise < on_another_stack && open.function == &compiled &&
           (own.caller != next.caller || own.hook_call == next.hook_call);
}

// Libc's hooks do nothing. Another tool's that come later in the search order are still called.
template <preload::Name name>
[[gnu::always_inline]] inline void pass_on(void* function, void* caller) {
    static constinit preload::Relaxed<bool> is_last;
    if (is_last) [[likely]]
        return;
    auto* next = preload::next<name, void(void*, void*)>();
    static constinit preload::Relaxed<bool> has_looked;
    if (!has_looked) {
        is_last = next == nullptr ||
                  reinterpret_cast<void*>(next) ==
                      preload::find_symbol_in(preload::libc_module(), name.text).address;
        has_looked = true;
    }
    if (next != nullptr) next(function, caller);
}

}  // namespace

TRACE_RUN_EXPORT(void, __cyg_profile_func_enter, void* function, void* caller) {
    pass_on<"__cyg_profile_func_enter">(function, caller);
    const int anchor = 0;
    Thread* thread = recording_thread(compiled.api, &anchor);
    if (thread == nullptr) return;
    thread->occupy(&anchor);
    const Activation activation{&anchor, caller, __builtin_return_address(0)};
    for (const Stack& stack = stack_of(*thread);
         stack.depth != 0 && stack.excess == 0 &&
         is_over(stack.open[stack.depth - 1], activation);) {
        end_unusually(*thread);
    }
    push(*thread, compiled, place_of(function), activation,
         [&] { return !preload::call_filter().rules().empty() && is_function_filtered(function); });
    thread->vacate();
}

TRACE_RUN_EXPORT(void, __cyg_profile_func_exit, void* function, void* caller) {
    end(compiled.api, [&](const Open& open) {
        return open.place == place_of(function) && open.function == &compiled;
    });
    pass_on<"__cyg_profile_func_exit">(function, caller);
}

}  // namespace trace_run::regions
