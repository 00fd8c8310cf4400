#include "interpose/python/functions.hpp"

#include "interpose/regions/names.hpp"
#include "journal/python.hpp"
#include "preload/exclusive.hpp"
#include "unwind/python/code.hpp"

namespace trace_run::python {
namespace {

using preload::NamedFunction;
namespace reading = unwind::python;

constinit ssize_t extra_index = -1;
constinit NamedFunction not_shown{};

const NamedFunction* name_function(Object* object, Object* globals) {
    const reading::Layout& layout = reading::interpreter()->layout;
    Object* module_name = globals != nullptr ? api.dict_item(globals, "__name__") : nullptr;
    const reading::Peek peek(reading::Trust::known_pages);
    const auto code = read_code(layout, peek, reinterpret_cast<std::uintptr_t>(object));
    const auto module = read_text(layout, peek, reinterpret_cast<std::uintptr_t>(module_name));
    if (!code || code->is_made_up()) return nullptr;

    const preload::Exclusive section;
    static constinit reading::Utf8 name;
    static constinit reading::Utf8 file;
    code->file.append_to(file.clear());
    // A region would begin in one of its functions, and end in another.
    if (journal::python::is_tracers(file.view())) return nullptr;
    name.clear();
    module ? module->append_to(name) : static_cast<void>(name << "unknown");
    code->name.append_to(name << ":");
    return regions::named(journal::Api::python_calls, journal::Role::script_function, name.view(),
                          file.view(), code->first_line);
}

}  // namespace

bool prepare_functions() { return (extra_index = api.request_extra(nullptr)) >= 0; }

const NamedFunction* function_for(Object* code, Object* globals) {
    void* known = nullptr;
    if (api.get_extra(code, extra_index, &known) != 0) {
        api.clear_error();
        return nullptr;
    }
    if (known == nullptr) [[unlikely]] {
        const NamedFunction* function =
            name_function(code, globals != nullptr ? globals : api.running_globals());
        known = function != nullptr ? const_cast<NamedFunction*>(function) : &not_shown;
        if (api.set_extra(code, extra_index, known) != 0) api.clear_error();
    }
    return known != &not_shown ? static_cast<const NamedFunction*>(known) : nullptr;
}

}  // namespace trace_run::python
