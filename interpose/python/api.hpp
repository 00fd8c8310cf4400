// The part of Python's C API that recording its calls needs. Only for a thread that holds the GIL.
#pragma once

#include <sys/types.h>

#include "unwind/python/interpreter.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::python {

using unwind::python::Interpreter;

struct Object;

struct Api {
    using AuditHook = int(const char* event, Object* arguments, void* context);
    using Evaluator = Object*(void* thread, void* frame, int is_thrown_into);
    using Vectorcall = Object*(Object* self, Object* const* arguments, std::size_t count,
                               Object* names);
    struct Method {
        const char* name;
        Vectorcall* function;
        int convention;
        const char* help;
    };
    struct Allocator {
        void* context;
        void* (*allocate)(void* context, std::size_t size);
        std::array<void*, 2> others;
        void (*free)(void* context, void* block);
    };

    void (*get_allocator)(int domain, Allocator*);
    void (*set_allocator)(int domain, const Allocator*);
    int (*add_audit_hook)(AuditHook*, void* context);
    int (*is_initialized)();
    void (*clear_error)();
    void (*release)(Object*);  // null is allowed
    Object* (*running_globals)();
    Object* (*sys_item)(const char* name);
    Object* (*dict_item)(Object*, const char* key);
    Object* (*attribute)(Object*, const char* name);
    long (*as_long)(Object*);
    Object* (*call_method)(Object*, const char* name, const char* format, ...);
    Object* (*make_function)(const Method*, Object* self, Object* module);
    Vectorcall* (*vectorcall_of)(Object*);
    Object* (*build)(const char* format, ...);

    // A code object has room for a pointer of each tool's, which goes with it.
    ssize_t (*request_extra)(void (*free)(void*));
    int (*get_extra)(Object* code, ssize_t index, void** value);
    int (*set_extra)(Object* code, ssize_t index, void* value);

    void* (*running_interpreter)();
    Evaluator* (*evaluator_of)(void* interpreter);
    void (*set_evaluator)(void* interpreter, Evaluator*);
};

inline constinit Api api{};

// False if a function is missing.
bool load_api(const Interpreter& python);

}  // namespace trace_run::python

#pragma GCC visibility pop
