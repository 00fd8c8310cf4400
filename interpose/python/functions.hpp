// The region that stands for a code object. It is named as by Score-P's bindings: module:function.
#pragma once

#include "interpose/python/api.hpp"
#include "preload/function.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::python {

// Once for an interpreter. False if it has no room for another tool.
bool prepare_functions();

// Null for code that is not to be shown. Without `globals`, the code's frame must be running.
const preload::NamedFunction* function_for(Object* code, Object* globals = nullptr);

}  // namespace trace_run::python

#pragma GCC visibility pop
