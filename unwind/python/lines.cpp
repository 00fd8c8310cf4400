#include "unwind/python/lines.hpp"

#include <algorithm>

#include "journal/python.hpp"
#include "preload/hooks.hpp"
#include "preload/process.hpp"
#include "preload/store.hpp"
#include "unwind/python/code.hpp"
#include "unwind/python/line_table.hpp"

namespace trace_run::unwind::python {
namespace {

namespace naming = journal::python;

struct KnownFunction {
    std::atomic<std::uint64_t> fingerprint;  // stored last
    std::uint32_t module;
    Line::Kind kind;
};

// Open addressing, never more than half full. Readers take no lock.
constexpr unsigned function_bits = 16;
constexpr std::size_t most_functions = (1U << function_bits) / 2;
struct Functions {
    std::array<KnownFunction, 1U << function_bits> known;
    std::size_t count;
    KnownFunction others;
};
constinit std::atomic<Functions*> functions{nullptr};

KnownFunction& entry_for(Functions& table, std::uint64_t fingerprint) {
    for (std::size_t place = preload::spread(fingerprint, function_bits);; ++place) {
        KnownFunction& entry = table.known[place % table.known.size()];
        const std::uint64_t found = entry.fingerprint.load(std::memory_order_acquire);
        if (found == 0 || found == fingerprint) return entry;
    }
}

void define(const preload::Exclusive& /*section*/, KnownFunction& entry, const Code& code) {
    static constinit Utf8 path;
    static constinit Utf8 identity;
    code.file.append_to(path.clear());
    code.name.append_to(identity.clear() << naming::identity_mark << code.first_line << " ");
    entry.module = preload::store.next(journal::Counter::module);
    entry.kind = naming::is_library(path.view()) ? Line::Kind::library : Line::Kind::program;
    if (naming::is_tracers(path.view())) entry.kind = Line::Kind::tracer;
    preload::store.define(journal::definition::Module{entry.module, naming::bias_of(entry.module),
                                                      path.view(), identity.view()});
    entry.fingerprint.store(code.fingerprint(), std::memory_order_release);
}

Text text_of(std::string_view ascii) {
    return {{reinterpret_cast<const std::uint8_t*>(ascii.data()), ascii.size()}};
}

[[gnu::noinline]] const KnownFunction* add_function(const Code& code) {
    const preload::Exclusive section;
    if (functions == nullptr) functions = preload::map_array<Functions>(1);
    Functions* table = functions;
    if (table == nullptr || !preload::store.is_open()) return nullptr;
    KnownFunction& entry = entry_for(*table, code.fingerprint());
    if (entry.fingerprint != 0) return &entry;
    if (table->count < most_functions) {
        ++table->count;
        define(section, entry, code);
        return &entry;
    }
    if (table->others.fingerprint == 0) {
        define(section, table->others, {text_of("[other Python code]"), text_of("<unknown>")});
        preload::leave_note(
            "a process ran more Python functions than can be named; the later ones show as "
            "[other Python code]");
    }
    return &table->others;
}

const KnownFunction* function_for(const Code& code, std::uint64_t fingerprint) {
    if (Functions* table = functions.load(std::memory_order_acquire)) {
        const KnownFunction& entry = entry_for(*table, fingerprint);
        if (entry.fingerprint.load(std::memory_order_acquire) == fingerprint) return &entry;
        if (table->others.fingerprint != 0) return &table->others;
    }
    return add_function(code);
}

// Decoding starts at the top of the function each time, so the answers are kept.
std::uint32_t line_at(const Layout& layout, const Code& code, std::uint64_t fingerprint,
                      std::int64_t index) {
    constexpr unsigned cache_bits = 12;
    constexpr std::size_t telling_bytes = 64;
    // Each is the top of its key, above the line.
    static constinit std::array<preload::Relaxed<std::uint64_t>, 1U << cache_bits> answers{};
    const std::uint64_t key =
        hash_bytes(code.lines.first(std::min(code.lines.size(), telling_bytes)),
                   fingerprint + reinterpret_cast<std::uintptr_t>(code.lines.data()) * 0x10001 +
                       (code.lines.size() << 40) + (static_cast<std::uint64_t>(index) << 20));
    preload::Relaxed<std::uint64_t>& kept = answers[key % answers.size()];
    std::uint64_t answer = kept;
    if ((answer ^ key) >> naming::line_bits != 0) {
        const std::int64_t line = code.first_line + line_distance(layout.minor, code.lines, index);
        kept = answer = key >> naming::line_bits << naming::line_bits |
                        std::clamp<std::int64_t>(line, 1, naming::last_line);
    }
    return answer % (1U << naming::line_bits);
}

// A forked child has a journal of its own.
TRACE_RUN_HOOKS lines_hooks{.started = [](bool /*forked*/) {
    if (Functions* table = functions.exchange(nullptr)) preload::disown_pages(table, sizeof *table);
}};

}  // namespace

Line line_of(const Layout& layout, const Peek& peek, const Frame& frame) {
    const std::optional<Code> code = read_code(layout, peek, frame.code);
    if (!code) return {Line::Kind::unreadable};
    if (code->is_made_up()) return {Line::Kind::made_up};
    const std::uint64_t fingerprint = code->fingerprint();
    const KnownFunction* function = function_for(*code, fingerprint);
    if (function == nullptr) return {Line::Kind::unreadable};
    return {function->kind,
            naming::address_of(function->module, line_at(layout, *code, fingerprint, frame.index))};
}

}  // namespace trace_run::unwind::python
