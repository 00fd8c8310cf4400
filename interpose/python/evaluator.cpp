#include <pthread.h>
#include <sys/resource.h>

#include "interpose/python/functions.hpp"
#include "interpose/python/recorders.hpp"
#include "interpose/regions/regions.hpp"
#include "preload/process.hpp"

namespace trace_run::python {
namespace {

using unwind::python::Layout;
using unwind::python::Peek;

constinit Layout layout{};
constinit Api::Evaluator* usual_evaluator = nullptr;

// Below this address the thread has used half of its stack. 0 until its first call.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::uintptr_t stack_floor = 0;

std::size_t stack_size() {
    constexpr std::size_t ample = 1 << 30;
    if (preload::local.kind == journal::ThreadKind::main) {
        rlimit limit{};
        sys::call(SYS_prlimit64, 0, RLIMIT_STACK, nullptr, &limit);
        if (reinterpret_cast<std::uintptr_t>(&limit) > pthread_self())
            return std::min<std::size_t>(limit.rlim_cur, ample);
    }
    // Inside a section, what libc allocates for this is not taken for the program's.
    const preload::Exclusive section;
    pthread_attr_t attributes;
    std::size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return ample;
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    return std::min(size, ample);
}

// 3.11 runs a generator function's frame once just to make the generator.
bool only_makes_generator(std::uintptr_t frame, std::uintptr_t code) {
    constexpr unsigned generator_or_coroutine = 0x20 | 0x80 | 0x200;
    return (Peek::at<unsigned>(code + layout.code.flags) & generator_or_coroutine) != 0 &&
           Peek::at(frame + layout.frame.instruction) < code + layout.code.instructions;
}

Api::Evaluator evaluate;

// With an evaluator each call takes native stack, which in 3.11 it otherwise does not. So a deep
// recursion goes on without one.
[[gnu::noinline]] Object* evaluate_unseen(void* thread, void* frame, int is_thrown_into) {
    static constinit bool has_said = false;
    if (!std::exchange(has_said, true)) {
        preload::leave_note(
            "a Python recursion was too deep to record; until it returned, the Python calls of "
            "that process are missing");
    }
    api.set_evaluator(api.running_interpreter(), usual_evaluator);
    Object* result = usual_evaluator(thread, frame, is_thrown_into);
    if (api.evaluator_of(api.running_interpreter()) == usual_evaluator)
        api.set_evaluator(api.running_interpreter(), evaluate);
    return result;
}

Object* evaluate(void* thread, void* frame, int is_thrown_into) {
    const auto own = reinterpret_cast<std::uintptr_t>(frame);
    const std::uintptr_t code = Peek::at(own + layout.frame.code);
    if (layout.minor == 11) {
        const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
        if (stack_floor == 0) stack_floor = here - stack_size() / 2;
        if (here < stack_floor) return evaluate_unseen(thread, frame, is_thrown_into);
        if (only_makes_generator(own, code)) return usual_evaluator(thread, frame, is_thrown_into);
    }
    const preload::NamedFunction* function = function_for(
        reinterpret_cast<Object*>(code), Peek::at<Object*>(own + layout.frame.globals));
    if (function != nullptr) regions::begin(*function, nullptr);
    Object* result = usual_evaluator(thread, frame, is_thrown_into);
    if (function != nullptr) regions::end(*function);
    return result;
}

}  // namespace

bool start_evaluator() {
    layout = unwind::python::interpreter()->layout;
    usual_evaluator = api.evaluator_of(api.running_interpreter());
    api.set_evaluator(api.running_interpreter(), evaluate);
    return true;
}

}  // namespace trace_run::python
