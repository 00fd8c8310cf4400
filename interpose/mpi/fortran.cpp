#include "interpose/mpi/fortran.hpp"

#include "preload/call.hpp"
#include "preload/symbols.hpp"

namespace trace_run::mpi {
namespace {

std::uint32_t open_calls() {
    const preload::Thread* thread = preload::local.thread;
    return thread != nullptr ? thread->state().depth : 0;
}

// One that lies deeper on the stack than we are was left by a jump.
Binding* binding_around(const void* frame) {
    if (Binding::current < frame) Binding::current = nullptr;
    return Binding::current;
}

}  // namespace

Binding::Binding(FortranSymbol& symbol, const char* name, std::uint32_t id, const void* caller)
    : symbol_(symbol), caller_(caller), id_(id) {
    if (symbol.next == nullptr) symbol.next = preload::find_lasting_symbol(name).address;
    if (!load_backend()) return;
    outer_ = binding_around(this);
    depth_ = open_calls();
    // One binding may be built on another.
    if (outer_ != nullptr && outer_->depth_ == depth_) return;
    if (!symbol.reaches_c) start_ = preload::now();
    current = this;
}

void Binding::end() {
    if (current != this) return;
    current = outer_;
    if (claimed_) {
        if (!symbol_.reaches_c) symbol_.reaches_c = true;
        return;
    }
    if (preload::is_paused()) return;
    // Some bindings, such as those for attributes, do the work themselves.
    preload::Call call(functions[id_], caller_, 0, preload::Caller::program);
    if (!call) return;
    if (start_ != 0) call.backdate(start_);
    call.stop();
    functions[id_].role == journal::Role::function ? call.finish_or_fold() : call.finish();
}

const void* Binding::site_for(std::uint32_t id, const void* caller) {
    Binding* binding = binding_around(__builtin_frame_address(0));
    if (binding == nullptr || binding->depth_ != open_calls()) return caller;
    if (binding->claimed_ || binding->id_ != id) return nullptr;
    binding->claimed_ = true;
    return binding->caller_;
}

}  // namespace trace_run::mpi
