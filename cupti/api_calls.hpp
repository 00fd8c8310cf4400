// The callbacks around each call of the runtime and the driver.
#pragma once

#include "cupti/library.hpp"

namespace trace_run::cupti {

// What a function does, where that asks for more than timing it.
enum class Effect : std::uint8_t {
    none,
    launches,
    copies,
    copies_batch,
    awaits_stream,
    polls,
    allocates_managed,
    exports,
    imports,
    closes_import,
    resets,
    pauses,
    resumes,
};

// Returns the effect of a call that has now succeeded, and otherwise none.
Effect on_api_call(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const CUpti_CallbackData& data);

// The calling thread's call will get no second callback.
void abandon_api_call();

// The calling thread is the tracer's own.
void hide_api_calls();

}  // namespace trace_run::cupti
