#include "preload/function.hpp"

#include "preload/store.hpp"

namespace trace_run::preload {
namespace {

struct Entry {
    std::atomic<const Function*> function{nullptr};
    std::uint32_t id = 0;
};

// Most processes use a few dozen functions, so a search of a list is quick, and only new sites ask.
constinit std::array<Entry, 2048> entries{};

// The function's entry, or the first that is free.
Entry& entry_for(const Function& function) {
    return *std::find_if(entries.begin(), entries.end() - 1, [&](const Entry& entry) {
        const Function* found = entry.function;
        return found == nullptr || found == &function;
    });
}

constinit std::uint32_t journal_number = 0;

std::uint32_t id_of(const NamedFunction& named) {
    const std::atomic_ref defined_in(named.journal_number);
    if (defined_in == journal_number) return named.id;
    const Exclusive section;
    if (defined_in != journal_number) {
        named.id = store.next(journal::Counter::function);
        store.define(journal::definition::NamedFunction{named.id, named.api, named.role, named.name,
                                                        named.file, named.line});
        defined_in = journal_number;
    }
    return named.id;
}

}  // namespace

std::uint32_t function_id(const Function& function) {
    if (const NamedFunction* named = as_named(function)) return id_of(*named);
    if (const Entry& entry = entry_for(function); entry.function == &function) return entry.id;
    const Exclusive section;
    Entry& entry = entry_for(function);
    if (entry.function != &function) {
        entry.id = store.next(journal::Counter::function);
        store.define(
            journal::definition::Function{entry.id, function.api, function.role, function.name});
        entry.function = &function;
    }
    return entry.id;
}

void reset_functions() {
    ++journal_number;
    for (Entry& entry : entries) {
        if (entry.function.exchange(nullptr) == nullptr) break;
    }
}

}  // namespace trace_run::preload
