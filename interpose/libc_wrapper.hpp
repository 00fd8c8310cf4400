// How a function of libc is wrapped: one table row names the symbol, its handler and its types.
//
//     TRACE_RUN_WRAP(__read_chk, read, Read, ssize_t, int, void*, size_t, size_t)
//
// The second column is the name in the trace, which is the one in the program's source. A handler
// has a `kind`, and a `run(origin, real, arguments...)` that calls `real` and records the call.
#pragma once

#include <cerrno>

#include "preload/call.hpp"
#include "preload/symbols.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::interpose {

using journal::Api;
using journal::Role;
using preload::Inside;

struct Kind {
    Api api;
    Role role;
    Inside inside;
};

struct Origin {
    const preload::Function& function;
    const void* caller;
};

template <preload::Name name, Api api, Role role, Inside inside>
inline constexpr preload::Function function_named{name.text, api, role, inside};

// What a program gets if it found one of our symbols by name although its libc has no such
// function.
inline long unavailable() {
    errno = ENOSYS;
    return -1;
}

template <preload::Name name, class Signature>
[[gnu::always_inline]] inline Signature* real_function() {
    Signature* found = preload::next<name, Signature>();
    return found != nullptr ? found
                            : reinterpret_cast<Signature*>(reinterpret_cast<void*>(unavailable));
}

// A Call whose code is shared among the wrappers, of which there are hundreds.
class SharedCall : public preload::Call {
public:
    explicit SharedCall(Origin origin, std::uint32_t object = 0,
                        preload::Caller who = preload::Caller::anyone);

    enum class As : std::uint8_t { event, foldable, empty_poll, empty_poll_if_short };
    // Does nothing if the call does not count.
    void end(As ending, std::uint64_t bytes_out = 0, std::uint64_t bytes_in = 0);

protected:
    [[gnu::always_inline]] SharedCall(const void* frame, Api api, Origin origin,
                                      std::uint32_t object)
        : Call(frame, api, origin.function, origin.caller, object, preload::Caller::anyone) {}

    // Whether a call that found nothing came back at once. Any timeout is longer than this.
    [[nodiscard]] bool is_brief_poll() const { return duration() < 50 * preload::gate.short_call; }
};

template <Role role, SharedCall::As ending, Inside inside = Inside::all, Api api = Api::osrt>
struct Timed {
    static constexpr Kind kind{api, role, inside};

    static auto run(Origin origin, auto real, auto... arguments) {
        SharedCall call(origin);
        const auto result = real(arguments...);
        call.end(ending);
        return result;
    }
};

template <std::size_t Index>
auto argument(auto first, auto... rest) {
    if constexpr (Index == 0) {
        return first;
    } else {
        return argument<Index - 1>(rest...);
    }
}

}  // namespace trace_run::interpose

#pragma GCC visibility pop

// Begins the definition of a wrapper. Its C++ name differs from the symbol, so that it cannot clash
// with what this version of libc's headers declares.
#define TRACE_RUN_EXPORT(Result, symbol, ...)                                                    \
    extern "C" [[gnu::visibility("default")]] Result wrapper_##symbol(__VA_ARGS__) asm(#symbol); \
    Result wrapper_##symbol(__VA_ARGS__)

#define TRACE_RUN_REAL(symbol) \
    trace_run::interpose::real_function<#symbol, decltype(wrapper_##symbol)>()

#define TRACE_RUN_ORIGIN(name, kind)                                                         \
    trace_run::interpose::Origin {                                                           \
        trace_run::interpose::function_named<#name, (kind).api, (kind).role, (kind).inside>, \
            __builtin_return_address(0)                                                      \
    }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define TRACE_RUN_WRAP(symbol, name, Handler, Result, ...)                                         \
    TRACE_RUN_EXPORT(Result, symbol, __VA_OPT__(TRACE_RUN_EACH(TRACE_RUN_DECLARE, __VA_ARGS__))) { \
        return Handler::run(TRACE_RUN_ORIGIN(name, Handler::kind),                                 \
                            TRACE_RUN_REAL(symbol)                                                 \
                                __VA_OPT__(, TRACE_RUN_EACH(TRACE_RUN_PASS, __VA_ARGS__)));        \
    }

// Both `name` and its large-file form.
#define TRACE_RUN_WRAP_64(name, Handler, ...)        \
    TRACE_RUN_WRAP(name, name, Handler, __VA_ARGS__) \
    TRACE_RUN_WRAP(name##64, name, Handler, __VA_ARGS__)

// A function like printf. The handler gets `with_list`, its form that takes a va_list, which must
// have been wrapped before.
#define TRACE_RUN_WRAP_VARIADIC(symbol, name, Handler, with_list, ...)                     \
    TRACE_RUN_EXPORT(int, symbol, TRACE_RUN_EACH(TRACE_RUN_DECLARE, __VA_ARGS__), ...) {   \
        va_list rest;                                                                      \
        va_start(rest, TRACE_RUN_LAST(__VA_ARGS__, c, b, a));                              \
        const int result =                                                                 \
            Handler::run(TRACE_RUN_ORIGIN(name, Handler::kind), TRACE_RUN_REAL(with_list), \
                         TRACE_RUN_EACH(TRACE_RUN_PASS, __VA_ARGS__), rest);               \
        va_end(rest);                                                                      \
        return result;                                                                     \
    }

#define TRACE_RUN_LAST(first, second, third, chosen, ...) chosen
#define TRACE_RUN_DECLARE(Type, name) Type name
#define TRACE_RUN_PASS(Type, name) name
#define TRACE_RUN_EACH(Do, Type, ...) Do(Type, a) __VA_OPT__(, TRACE_RUN_EACH_2(Do, __VA_ARGS__))
#define TRACE_RUN_EACH_2(Do, Type, ...) Do(Type, b) __VA_OPT__(, TRACE_RUN_EACH_3(Do, __VA_ARGS__))
#define TRACE_RUN_EACH_3(Do, Type, ...) Do(Type, c) __VA_OPT__(, TRACE_RUN_EACH_4(Do, __VA_ARGS__))
#define TRACE_RUN_EACH_4(Do, Type, ...) Do(Type, d) __VA_OPT__(, TRACE_RUN_EACH_5(Do, __VA_ARGS__))
#define TRACE_RUN_EACH_5(Do, Type, ...) Do(Type, e) __VA_OPT__(, TRACE_RUN_EACH_6(Do, __VA_ARGS__))
#define TRACE_RUN_EACH_6(Do, Type, ...) Do(Type, f) __VA_OPT__(, Do(__VA_ARGS__, g))
// NOLINTEND(bugprone-macro-parentheses)
