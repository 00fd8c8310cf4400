#include "interpose/python/api.hpp"

#include "preload/symbols.hpp"

namespace trace_run::python {

bool load_api(const Interpreter& python) {
    bool is_whole = true;
    const auto load = [&]<class Function>(Function*& function, const char* name) {
        function =
            reinterpret_cast<Function*>(preload::find_symbol_in(python.module, name).address);
        is_whole &= function != nullptr;
    };
    load(api.get_allocator, "PyMem_GetAllocator");
    load(api.set_allocator, "PyMem_SetAllocator");
    load(api.add_audit_hook, "PySys_AddAuditHook");
    load(api.is_initialized, "Py_IsInitialized");
    load(api.clear_error, "PyErr_Clear");
    load(api.release, "Py_DecRef");
    load(api.running_globals, "PyEval_GetGlobals");
    load(api.sys_item, "PySys_GetObject");
    load(api.dict_item, "PyDict_GetItemString");
    load(api.attribute, "PyObject_GetAttrString");
    load(api.as_long, "PyLong_AsLong");
    load(api.call_method, "PyObject_CallMethod");
    load(api.make_function, "PyCFunction_NewEx");
    load(api.build, "Py_BuildValue");
    if (python.layout.minor >= 12) {
        load(api.vectorcall_of, "PyVectorcall_Function");
        load(api.request_extra, "PyUnstable_Eval_RequestCodeExtraIndex");
        load(api.get_extra, "PyUnstable_Code_GetExtra");
        load(api.set_extra, "PyUnstable_Code_SetExtra");
    } else {
        load(api.request_extra, "_PyEval_RequestCodeExtraIndex");
        load(api.get_extra, "_PyCode_GetExtra");
        load(api.set_extra, "_PyCode_SetExtra");
        load(api.running_interpreter, "PyInterpreterState_Get");
        load(api.evaluator_of, "_PyInterpreterState_GetEvalFrameFunc");
        load(api.set_evaluator, "_PyInterpreterState_SetEvalFrameFunc");
    }
    return is_whole;
}

}  // namespace trace_run::python
