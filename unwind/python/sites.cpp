#include "unwind/python/sites.hpp"

#include <link.h>

#include "journal/python.hpp"
#include "journal/text.hpp"
#include "unwind/capture.hpp"
#include "unwind/python/lines.hpp"

namespace trace_run::unwind::python {
namespace {

// How far out the script's own frame is looked for, and stacks are told apart.
constexpr int most_frames = 32;

bool is_binding(const Interpreter& python, const link_map* module) {
    if (module == nullptr) return true;  // code that a JIT compiler made
    if (module == python.module) return !python.is_linked_in;
    const std::string_view path = module->l_name;
    const std::string_view file = journal::base_name(path);
    return file.find(".cpython-") != std::string_view::npos || file.ends_with(".abi3.so") ||
           file.starts_with("libffi") || journal::python::is_library(path);
}

// A native library that uses MPI is a parallel program in its own right, whose sites tell more than
// the one line that starts it.
bool is_mpi_of_script(const Interpreter& python, const void* caller) {
    constexpr unsigned bits = 8;
    static constinit std::array<preload::Relaxed<const void*>, 1U << bits> in_bindings{};
    const auto address = reinterpret_cast<std::uintptr_t>(caller);
    preload::Relaxed<const void*>& known = in_bindings[preload::spread(address, bits)];
    if (known == caller) return true;
    if (!is_binding(python, place_of(address).module)) return false;
    known = caller;
    return true;
}

}  // namespace

const void* locate_call(const preload::Function& function, const void* caller) {
    const Interpreter* python = interpreter();
    if (python == nullptr) return nullptr;
    if (function.api == journal::Api::mpi && !is_mpi_of_script(*python, caller)) return nullptr;
    const Peek peek(trust_during(function.role));
    Walk walk(*python, peek);
    Line chosen{Line::Kind::unreadable};
    std::uint64_t stack = 0;
    Frame frame;
    for (int count = 0; count < most_frames && walk.next(frame); ++count) {
        if (frame.code == 0) continue;
        stack = (stack + frame.code + (static_cast<std::uint64_t>(frame.index) << 40)) *
                0x9e3779b97f4a7c15;
        stack ^= stack >> 32;
        if (chosen.kind == Line::Kind::program) continue;
        const Line line = line_of(python->layout, peek, frame);
        if (line.kind == Line::Kind::unreadable) break;
        if (line.kind > chosen.kind) chosen = line;
    }
    last_call_stack = static_cast<std::uint32_t>(stack);
    return chosen.address != 0 ? reinterpret_cast<const void*>(chosen.address) : caller;
}

}  // namespace trace_run::unwind::python
