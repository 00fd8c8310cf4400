#include "preload/files.hpp"

#include "journal/text.hpp"
#include "preload/gate.hpp"
#include "preload/hooks.hpp"
#include "preload/store.hpp"
#include "preload/surroundings.hpp"

namespace trace_run::preload {
namespace {

// Written in an Exclusive section, and read outside one too.
struct Recent {
    std::atomic<std::uint64_t> hash{0};
    std::atomic<std::uint32_t> id{0};
};

constinit std::array<Recent, 512> recent{};

TRACE_RUN_HOOKS files_hooks{.started = [](bool forked) {
    if (!forked) return;
    for (Recent& file : recent) file.hash = 0;
}};

// 0 if no recent file has this name.
std::uint32_t recent_id(std::uint64_t hash) {
    const Recent& file = recent[hash % recent.size()];
    if (file.hash != hash) return 0;
    const std::uint32_t id = file.id;
    return file.hash == hash ? id : 0;
}

// Without ".", ".." and repeated slashes. Asking the file system would cost as much as the call.
std::string_view tidied(const Exclusive& /*section*/, std::string_view path) {
    static constinit journal::Path result;
    if (!path.starts_with('/')) return path;
    result.clear();
    while (!path.empty()) {
        const std::string_view part = journal::take_until(path, '/');
        if (part == "..") {
            if (!result.view().empty()) result.resize(result.view().rfind('/'));
        } else if (!part.empty() && part != ".") {
            result << "/" << part;
        }
    }
    return result.view().empty() ? "/" : result.view();
}

}  // namespace

std::uint32_t file_id(std::string_view name) {
    name = journal::take_front(name, max_definition_text);
    const std::uint64_t hash = journal::hash_text(name);
    const Exclusive section;
    Recent& file = recent[hash % recent.size()];
    if (file.hash != hash) {
        file.hash = 0;
        file.id = store.next(journal::Counter::file) & journal::object::number_mask;
        store.define(journal::definition::File{file.id, name});
        file.hash = hash;
    }
    return file.id;
}

std::uint32_t file_id_of_path(std::string_view path) {
    if (path.starts_with('/')) {
        if (const std::uint32_t id = recent_id(journal::hash_text(path))) return id;
    }
    const Exclusive section;
    return file_id(tidied(section, absolute_path(section, path)));
}

std::uint32_t new_handle() { return store.next(journal::Counter::handle); }

void define_handle(const journal::definition::Handle& handle) {
    if (settings().mode == journal::Mode::trace) store.define(handle);
}

}  // namespace trace_run::preload
