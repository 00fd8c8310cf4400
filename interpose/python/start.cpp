// Starts the recording of Python's calls when the interpreter is about to run the script. An audit
// hook is the one thing that can be given to an interpreter before it exists.
#include "interpose/python/functions.hpp"
#include "interpose/python/recorders.hpp"
#include "preload/hooks.hpp"
#include "preload/process.hpp"

namespace trace_run::python {
namespace {

using unwind::python::interpreter;

constinit bool has_hook = false;
constinit bool has_started = false;

bool is_wanted() {
    return (preload::settings().apis & journal::bit(journal::Api::python_calls)) != 0;
}

// Python allocates a node for the hook before it has chosen its allocator, and frees it with the
// one that it then chose. With -X dev that is fatal, so the node is kept from being freed.
constexpr int raw_domain = 0;
constinit Api::Allocator usual_allocator{};
constinit void* hook_node = nullptr;

void* note_node(void* context, std::size_t size) {
    api.set_allocator(raw_domain, &usual_allocator);
    return hook_node = usual_allocator.allocate(context, size);
}

void spare_node(void* context, void* block) {
    if (block != hook_node) return usual_allocator.free(context, block);
    api.set_allocator(raw_domain, &usual_allocator);
}

template <class Function>
void divert(Function* Api::Allocator::*member, Function* replacement) {
    api.get_allocator(raw_domain, &usual_allocator);
    Api::Allocator diverted = usual_allocator;
    diverted.*member = replacement;
    api.set_allocator(raw_domain, &diverted);
}

// The last two are how a program that embeds Python begins.
bool announces_script(std::string_view event) {
    return event.starts_with("cpython.run_") || event == "compile" || event == "exec";
}

int on_audit_event(const char* event, Object* /*arguments*/, void* /*context*/) {
    // A script can raise that event too, but not this late.
    if (event == std::string_view("cpython._PySys_ClearAuditHooks") && api.is_initialized() == 0) {
        divert(&Api::Allocator::free, spare_node);
    }
    if (has_started || !announces_script(event) || api.is_initialized() == 0 ||
        api.running_globals() != nullptr) {
        return 0;
    }
    has_started = true;
    if (!prepare_functions() ||
        !(interpreter()->layout.minor >= 12 ? start_monitor() : start_evaluator())) {
        preload::leave_note("Python has no room for another tool, so its calls are not recorded");
    }
    return 0;
}

void add_hook() {
    const Interpreter* python = is_wanted() ? unwind::python::find_interpreter() : nullptr;
    if (python == nullptr || !load_api(*python) || api.is_initialized() != 0) return;
    divert(&Api::Allocator::allocate, note_node);
    has_hook = api.add_audit_hook(on_audit_event, nullptr) == 0;
    if (has_hook && python->layout.minor < 12) prepare_evaluator();
}

void note_if_missed() {
    if (is_wanted() && interpreter() != nullptr && !has_hook) {
        preload::leave_note(
            "the calls of a Python that is loaded with dlopen are not recorded; name its library "
            "in LD_PRELOAD");
    }
}

TRACE_RUN_HOOKS python_calls_hooks{.loaded = add_hook, .ending = note_if_missed};

}  // namespace
}  // namespace trace_run::python
