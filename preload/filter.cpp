#include "preload/filter.hpp"

#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "filter/syntax.hpp"
#include "preload/gate.hpp"
#include "preload/pages.hpp"
#include "preload/process.hpp"
#include "preload/store.hpp"
#include "preload/symbols.hpp"

namespace trace_run::preload {
namespace {

constinit filter::CallFilter loaded_filter;
constinit Relaxed<std::uint32_t> pid_with_note;

// False if the file cannot be read whole. The text is never given back.
bool read_filter(const char* path, std::string_view& text) {
    const sys::File file(path, O_RDONLY | O_NONBLOCK);
    const long size = sys::call(SYS_lseek, file.descriptor(), 0, SEEK_END);
    if (size <= 0 || size > static_cast<long>(filter::max_text_bytes)) return size == 0;
    char* memory = map_array<char>(size);
    text = {memory, static_cast<std::size_t>(size)};
    return memory != nullptr && sys::call(SYS_pread64, file.descriptor(), memory, size, 0) == size;
}

// The name is from malloc; null if there is none.
char* demangle(std::string_view mangled) {
    using Demangle = char*(const char*, char*, std::size_t*, int*);
    if (!mangled.starts_with("_Z")) return nullptr;
    auto* function = reinterpret_cast<Demangle*>(find_first_symbol("__cxa_demangle").address);
    char* terminated = function != nullptr ? strndup(mangled.data(), mangled.size()) : nullptr;
    char* plain = terminated != nullptr ? function(terminated, nullptr, nullptr, nullptr) : nullptr;
    std::free(terminated);
    return plain;
}

bool noted_if(bool is_dropped) {
    if (is_dropped && pid_with_note != gate.pid && settings().mode == journal::Mode::trace) {
        pid_with_note = gate.pid;
        leave_note("the filter kept calls out of the trace; the totals have them");
    }
    return is_dropped;
}

}  // namespace

void load_filter(const Exclusive& section, std::string_view path) {
    if (path.empty()) return;
    std::string_view text;
    bool is_read = false;
    aside(section, [&] { is_read = read_filter(path.data(), text); });
    const filter::Parsed parsed = is_read ? filter::parse(text, {}) : filter::Parsed{};
    auto* rules = map_array<filter::Rule>(parsed.rule_count + 1);
    if (!is_read || !parsed.mistake.cause.empty() || rules == nullptr) {
        return complain(section, {"the filter ", path,
                                  " cannot be read or has a mistake, so nothing is filtered; "
                                  "trace-run --filter says more"});
    }
    filter::parse(text, {rules, parsed.rule_count});
    loaded_filter = filter::CallFilter({rules, parsed.rule_count});
}

const filter::CallFilter& call_filter() { return loaded_filter; }

bool is_filtered(const Function& function) {
    if (const NamedFunction* named = as_named(function)) {
        return is_filtered(filter::Region{named->name, {}, named->file});
    }
    // One Function stands for all of these, so their recorder asks for each.
    if (function.role == journal::Role::compiled_function) return false;
    return noted_if(loaded_filter.drops(function.name, function.api, function.role));
}

bool is_filtered(const filter::Region& region) {
    return noted_if(filter::excludes(loaded_filter.rules(), region));
}

bool is_symbol_filtered(std::string_view mangled) {
    if (loaded_filter.rules().empty()) return false;
    const Unobserved unobserved;
    char* plain = demangle(mangled);
    const bool is_excluded =
        is_filtered(filter::Region{plain != nullptr ? plain : mangled, mangled});
    std::free(plain);
    return is_excluded;
}

}  // namespace trace_run::preload
