// Prints the layout of the CPython whose headers it is compiled with, as unwind/python/layout.hpp
// has it.
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>

#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 15
#include <internal/pycore_runtime.h>
#endif

#define VALUE(name, value) printf("." #name " = %d, ", (int)(value))
#define FIELD(name, Type, field) VALUE(name, offsetof(Type, field))

int main(void) {
    VALUE(minor, PY_MINOR_VERSION);
    printf(".thread = {");
#if PY_MINOR_VERSION == 10
    FIELD(frame, PyThreadState, frame);
#elif PY_MINOR_VERSION >= 13
    FIELD(frame, PyThreadState, current_frame);
#endif
#if PY_MINOR_VERSION <= 12
    FIELD(loop, PyThreadState, cframe);
#endif
    printf("}, .loop = {");
#if PY_MINOR_VERSION == 10
    FIELD(previous, CFrame, previous);
#elif PY_MINOR_VERSION <= 12
    FIELD(frame, _PyCFrame, current_frame);
    FIELD(previous, _PyCFrame, previous);
#endif
    printf("}, .frame = {");
#if PY_MINOR_VERSION == 10
    FIELD(code, PyFrameObject, f_code);
    FIELD(previous, PyFrameObject, f_back);
    FIELD(instruction, PyFrameObject, f_lasti);
    FIELD(globals, PyFrameObject, f_globals);
#else
#if PY_MINOR_VERSION <= 12
    FIELD(code, _PyInterpreterFrame, f_code);
    FIELD(previous, _PyInterpreterFrame, previous);
    FIELD(instruction, _PyInterpreterFrame, prev_instr);
#else
    FIELD(code, _PyInterpreterFrame, f_executable);
    FIELD(previous, _PyInterpreterFrame, previous);
    FIELD(instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION == 11
    FIELD(globals, _PyInterpreterFrame, f_globals);
#else
    FIELD(owner, _PyInterpreterFrame, owner);
#if PY_MINOR_VERSION <= 13
    VALUE(loop_owner, FRAME_OWNED_BY_CSTACK);
#else
    VALUE(loop_owner, FRAME_OWNED_BY_INTERPRETER);
#endif
#endif
#endif
    printf("}, .code = {");
    FIELD(first_line, PyCodeObject, co_firstlineno);
    FIELD(file, PyCodeObject, co_filename);
#if PY_MINOR_VERSION == 10
    FIELD(name, PyCodeObject, co_name);
    FIELD(lines, PyCodeObject, co_linetable);
#else
    FIELD(name, PyCodeObject, co_qualname);
    FIELD(lines, PyCodeObject, co_linetable);
    FIELD(instructions, PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION == 11
    FIELD(flags, PyCodeObject, co_flags);
#endif
    printf("}, .text = {");
    VALUE(ascii, sizeof(PyASCIIObject));
    VALUE(other, sizeof(PyCompactUnicodeObject));
    printf("}, .registry = {");
#if PY_MINOR_VERSION >= 15
    FIELD(interpreters, _PyRuntimeState, debug_offsets.runtime_state.interpreters_head);
    FIELD(next_interpreter, _PyRuntimeState, debug_offsets.interpreter_state.next);
    FIELD(threads, _PyRuntimeState, debug_offsets.interpreter_state.threads_head);
    FIELD(next_thread, PyThreadState, next);
    FIELD(thread_id, PyThreadState, thread_id);
#endif
    printf("}, .object = {");
    FIELD(type, PyObject, ob_type);
    FIELD(size, PyVarObject, ob_size);
    FIELD(type_name, PyTypeObject, tp_name);
    FIELD(bytes, PyBytesObject, ob_sval);
    FIELD(text_state, PyASCIIObject, state);
    puts("}");
    _Static_assert(offsetof(PyASCIIObject, length) == offsetof(PyVarObject, ob_size), "one size");
    return 0;
}
