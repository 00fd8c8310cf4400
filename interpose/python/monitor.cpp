#include "interpose/python/functions.hpp"
#include "interpose/python/recorders.hpp"
#include "interpose/regions/regions.hpp"

namespace trace_run::python {
namespace {

constinit Object* none = nullptr;  // immortal

// Each gets the code object first.
Object* on_entry(Object* /*self*/, Object* const* arguments, std::size_t /*count*/,
                 Object* /*names*/) {
    if (const auto* function = function_for(arguments[0])) regions::begin(*function, nullptr);
    return none;
}

Object* on_leaving(Object* /*self*/, Object* const* arguments, std::size_t /*count*/,
                   Object* /*names*/) {
    if (const auto* function = function_for(arguments[0])) regions::end(*function);
    return none;
}

constexpr int fast_call_with_names = 0x82;
constexpr Api::Method entry_method{"trace_run_entry", on_entry, fast_call_with_names};
constexpr Api::Method exit_method{"trace_run_exit", on_leaving, fast_call_with_names};

// Python calls a built-in function through one of its own, which counts as a level of recursion and
// would raise RecursionError sooner than untraced. So the method takes that one's place.
Object* make_callback(const Api::Method& method) {
    Object* callback = api.make_function(&method, nullptr, nullptr);
    if (callback == nullptr) return nullptr;
    constexpr std::size_t vectorcall_word = 6;  // of a PyCFunctionObject
    Api::Vectorcall*& call = reinterpret_cast<Api::Vectorcall**>(callback)[vectorcall_word];
    if (call == api.vectorcall_of(callback)) call = method.function;
    return callback;
}

struct Subscription {
    const char* event;
    const Api::Method* method;
};
constexpr std::array<Subscription, 6> subscriptions{{{"PY_START", &entry_method},
                                                     {"PY_RESUME", &entry_method},
                                                     {"PY_THROW", &entry_method},
                                                     {"PY_RETURN", &exit_method},
                                                     {"PY_YIELD", &exit_method},
                                                     {"PY_UNWIND", &exit_method}}};

// Takes the result of a call into Python.
bool succeeded(Object* result) {
    if (result == nullptr) api.clear_error();
    api.release(result);
    return result != nullptr;
}

// The event's bit, or 0.
long subscribe(Object* monitoring, int tool, const Subscription& wanted) {
    Object* events = api.attribute(monitoring, "events");
    Object* event = events != nullptr ? api.attribute(events, wanted.event) : nullptr;
    Object* callback = event != nullptr ? make_callback(*wanted.method) : nullptr;
    const bool is_done =
        succeeded(callback != nullptr ? api.call_method(monitoring, "register_callback", "iOO",
                                                        tool, event, callback)
                                      : nullptr);
    const long bit = is_done ? api.as_long(event) : 0;
    for (Object* object : {callback, event, events}) api.release(object);
    return bit;
}

}  // namespace

bool start_monitor() {
    Object* monitoring = api.sys_item("monitoring");
    if (monitoring == nullptr) return false;
    none = api.build("");
    // Debuggers, coverage and profilers have 0 to 2, and others take the first that is free.
    for (const int tool : {5, 4, 3}) {
        if (!succeeded(api.call_method(monitoring, "use_tool_id", "is", tool, "trace-run")))
            continue;
        long events = 0;
        for (const Subscription& wanted : subscriptions) {
            const long bit = subscribe(monitoring, tool, wanted);
            if (bit == 0) return false;
            events |= bit;
        }
        return succeeded(api.call_method(monitoring, "set_events", "il", tool, events));
    }
    return false;
}

}  // namespace trace_run::python
