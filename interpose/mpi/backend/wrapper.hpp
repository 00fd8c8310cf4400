// What all wrappers have in common. A handler's `run(call, real, arguments...)` does the rest: it
// calls `real`, asks the library what it needs while the call is still open, and then ends the
// call.
#pragma once

#include "interpose/mpi/backend/abi.hpp"
#include "interpose/mpi/fortran.hpp"

namespace trace_run::mpi::TRACE_RUN_BACKEND {

template <class Result, class... Arguments>
struct Real {
    Result operator()(Arguments... arguments) const {
        return reinterpret_cast<Result (*)(Arguments...)>(next_definitions[entry])(arguments...);
    }

    std::uint32_t entry;
    const void* caller;
};

// A base of the handlers that offer their empty polls to Call::ends_untimed.
struct Polls {};

// Shared by the functions that have the same handler and signature. The entry comes last, so that
// the arguments stay in their registers.
template <class Handler, class Result, class... Arguments>
[[gnu::noinline, gnu::flatten]] Result record(Arguments... arguments,
                                              Real<Result, Arguments...> real) {
    if (Binding::current != nullptr) [[unlikely]] {
        real.caller = Binding::site_for(real.entry / 2, real.caller);
        if (real.caller == nullptr) return real(arguments...);
    }
    std::uint32_t object = 0;
    if constexpr (requires { Handler::object(arguments...); }) {
        object = Handler::object(arguments...);
    }
    // A callback's tail call leaves a return address inside the library. Libraries mostly use the
    // PMPI_ names for their own calls, but ROMIO does not.
    const auto who = real.entry % 2 == 0 ? preload::Caller::program : preload::Caller::anyone;
    Call call(preload::own_frame(), journal::Api::mpi, functions[real.entry / 2], real.caller,
              object, who, std::is_base_of_v<Polls, Handler>);
    if (!call) return real(arguments...);
    return Handler::run(call, real, arguments...);
}

struct Timed;
struct Local;

// The quick way of a handler's calls while tracing is paused (paused.hpp), if it has one.
template <class Handler>
struct InPause {};

// A quick way leaves no open call, so it would take another tool's PMPI_ call for the program's.
[[gnu::always_inline]] inline bool goes_straight_to_library(std::uint32_t entry) {
    const preload::Thread* thread = preload::local.usual;
    return next_definitions[entry] == next_definitions[entry | 1] && thread != nullptr &&
           thread->state().depth == 0;
}

template <class Handler, class Result, class... Arguments>
[[gnu::noinline]] Result pass(Arguments... arguments, Real<Result, Arguments...> real) {
    if constexpr (requires { InPause<Handler>::passes_all; }) {
        return real(arguments...);
    } else {
        if (goes_straight_to_library(real.entry) && InPause<Handler>::count(arguments...))
            [[likely]] {
            if constexpr (requires { InPause<Handler>::runs_call; }) {
                return InPause<Handler>::run(real, arguments...);
            } else {
                return real(arguments...);
            }
        }
        return record<Handler, Result, Arguments...>(arguments..., real);
    }
}

template <class Handler, class Result, class... Arguments>
[[gnu::always_inline]] inline Result dispatch(Arguments... arguments,
                                              Real<Result, Arguments...> real) {
    if constexpr (requires { InPause<Handler>::is_quick; }) {
        if (preload::is_paused()) [[unlikely]]
            return pass<Handler, Result, Arguments...>(arguments..., real);
    }
    return record<Handler, Result, Arguments...>(arguments..., real);
}

// Every argument of MPI travels as one integer word.
template <class Argument>
Word as_word(Argument argument) {
    if constexpr (std::is_pointer_v<Argument>) {
        return reinterpret_cast<Word>(argument);
    } else {
        return static_cast<Word>(argument);
    }
}

template <class Signature>
struct Wrapper;

template <class Result, class... Arguments>
struct Wrapper<Result(Arguments...)> {
    template <std::uint32_t Entry, class Handler>
    static Result call(Arguments... arguments) {
        const void* caller = __builtin_return_address(0);
        // These two do not look at the arguments, so hundreds of functions share a few copies.
        if constexpr (std::is_same_v<Handler, Local> || std::is_same_v<Handler, Timed>) {
            return dispatch<Handler, Result, decltype(as_word(arguments))...>(as_word(arguments)...,
                                                                              {Entry, caller});
        } else {
            return dispatch<Handler, Result, Arguments...>(arguments..., {Entry, caller});
        }
    }
};

// MPI_Pcontrol: other tools take further arguments, as many as fit in registers.
template <>
struct Wrapper<int(int, ...)> : Wrapper<int(int, Word, Word, Word, Word, Word)> {};

struct Timed {
    static auto run(Call& call, auto real, auto... arguments) {
        const auto result = real(arguments...);
        call.stop();
        call.finish();
        return result;
    }
};

struct Local {
    static auto run(Call& call, auto real, auto... arguments) {
        const auto result = real(arguments...);
        call.stop();
        call.finish_or_fold();
        return result;
    }
};

struct Control {
    static int run(Call& call, auto real, int level, auto... rest) {
        const int code = Timed::run(call, real, level, rest...);
        control_tracing(level);
        return code;
    }
};

// The argument at `Flag` says whether it found anything.
template <std::size_t Flag>
struct Poll {
    static int run(Call& call, auto real, auto... arguments) {
        const int code = real(arguments...);
        call.stop();
        const bool is_empty = code == MPI_SUCCESS && *argument<Flag>(arguments...) == 0;
        is_empty ? call.finish_empty_poll() : call.finish();
        return code;
    }
};

// Ends a call that failed, or otherwise has no details.
[[gnu::noinline]] inline int end_plainly(Call call, int code) {
    call.stop();
    call.finish();
    return code;
}

}  // namespace trace_run::mpi::TRACE_RUN_BACKEND
