#include "interpose/python/functions.hpp"
#include "interpose/python/recorders.hpp"
#include "interpose/regions/regions.hpp"
#include "preload/extra_stack.hpp"
#include "preload/process.hpp"

namespace trace_run::python {
namespace {

using unwind::python::Layout;
using unwind::python::Peek;

constinit Layout layout{};
constinit Api::Evaluator* usual_evaluator = nullptr;

// With an evaluator each call takes more native stack; in 3.11 it otherwise takes none. So every
// stack is made larger, and calls are recorded only within that much of it.
constexpr std::size_t recorded_stack = 8 << 20;
// For the innermost call's recording.
constexpr std::size_t spare_stack = 64 << 10;

// No call is recorded below this address. 0 until the thread's first call.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::uintptr_t stack_floor = 0;

// Only a stack that could not be made larger is so small that the half counts.
std::size_t room_for_recording() {
    const std::size_t size = preload::own_stack_size();
    return size > recorded_stack + spare_stack ? recorded_stack : size / 2;
}

// 3.11 runs a generator function's frame once just to make the generator.
bool only_makes_generator(std::uintptr_t frame, std::uintptr_t code) {
    constexpr unsigned generator_or_coroutine = 0x20 | 0x80 | 0x200;
    return (Peek::at<unsigned>(code + layout.code.flags) & generator_or_coroutine) != 0 &&
           Peek::at(frame + layout.frame.instruction) < code + layout.code.instructions;
}

Api::Evaluator evaluate;

// A deep recursion goes on without an evaluator.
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
    const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    if (stack_floor == 0) stack_floor = here - room_for_recording();
    if (here < stack_floor) return evaluate_unseen(thread, frame, is_thrown_into);
    if (layout.minor == 11 && only_makes_generator(own, code))
        return usual_evaluator(thread, frame, is_thrown_into);
    const preload::NamedFunction* function = function_for(
        reinterpret_cast<Object*>(code), Peek::at<Object*>(own + layout.frame.globals));
    if (function != nullptr) regions::begin(*function, nullptr);
    Object* result = usual_evaluator(thread, frame, is_thrown_into);
    if (function != nullptr) regions::end(*function);
    return result;
}

}  // namespace

void prepare_evaluator() { preload::add_to_stacks(recorded_stack + spare_stack); }

bool start_evaluator() {
    layout = unwind::python::interpreter()->layout;
    usual_evaluator = api.evaluator_of(api.running_interpreter());
    api.set_evaluator(api.running_interpreter(), evaluate);
    return true;
}

}  // namespace trace_run::python
