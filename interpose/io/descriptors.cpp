#include "interpose/io/descriptors.hpp"

#include <unistd.h>

#include "journal/text.hpp"
#include "preload/call.hpp"
#include "preload/files.hpp"
#include "preload/hooks.hpp"
#include "preload/process.hpp"

namespace trace_run::interpose {
namespace {

using preload::Exclusive;

constinit preload::Relaxed<int> limit;

void clear(Descriptor& descriptor) {
    descriptor.opening.store({}, std::memory_order_relaxed);
    descriptor.folded.clear();
    descriptor.unseen.clear();
}

// The numbers were those of the parent's journal.
TRACE_RUN_HOOKS descriptors_hooks{.started = [](bool /*forked*/) {
    for (int number = 0; number < limit; ++number) {
        if (Descriptor* descriptor = find_descriptor(number)) {
            clear(*descriptor);
            descriptor->mark.reset();
        }
    }
    limit = 0;
}};

Descriptor* make_descriptor(const Exclusive& /*section*/, int number) {
    const std::size_t page = static_cast<std::size_t>(number) / descriptors_per_page;
    if (page >= descriptor_pages) return nullptr;
    if (page != 0 && descriptor_table[page] == nullptr) {
        descriptor_table[page] = preload::map_array<Descriptor>(descriptors_per_page);
    }
    limit = std::max<int>(limit, number + 1);
    return find_descriptor(number);
}

// Empty where there is no /proc.
journal::Path& kernels_name(const Exclusive& /*section*/, int number) {
    static constinit journal::Path name;
    journal::FixedText<40> link;
    // /proc/self has no descriptors once the main thread has ended.
    link << "/proc/thread-self/fd/" << static_cast<std::uint64_t>(number);
    const long size =
        sys::call(SYS_readlinkat, AT_FDCWD, link.c_str(), name.data(), name.capacity());
    name.resize(static_cast<std::size_t>(std::max(size, 0L)));
    constexpr std::string_view unlinked = " (deleted)";
    if (name.view().ends_with(unlinked)) name.resize(name.view().size() - unlinked.size());
    return name;
}

// What has no path is named for its kind: "pipe:[4711]" is (pipe), "anon_inode:[eventfd]"
// (eventfd).
std::uint32_t file_behind(const Exclusive& section, int number, const char* path) {
    std::string_view name = kernels_name(section, number).view();
    if (name.starts_with('/')) return preload::file_id(name);
    if (name.empty() && path != nullptr) return preload::file_id_of_path(path);
    journal::FixedText<64> label;
    label << "(";
    if (number <= STDERR_FILENO) {
        label << std::array{"stdin", "stdout", "stderr"}[static_cast<std::size_t>(number)];
    } else if (name.empty()) {
        label << "descriptor " << static_cast<std::uint64_t>(number);
    } else if (const std::string_view kind = journal::take_until(name, ':'); kind != "anon_inode") {
        label << kind;
    } else {
        if (name.starts_with('[')) name.remove_prefix(1);
        label << journal::take_until(name, ']');
    }
    return preload::file_id((label << ")").view());
}

Opening describe(const Exclusive& section, int number, std::uint32_t file, IoLayer layer,
                 long flags) {
    const Opening opening{file, preload::new_handle()};
    // What MPI prints during an MPI-IO call is no part of that file.
    const std::uint32_t parent = number > STDERR_FILENO ? preload::local.io_parent : 0;
    preload::define_handle(
        {opening.handle, file, layer, static_cast<std::uint32_t>(flags), parent, 0});
    if (Descriptor* descriptor = make_descriptor(section, number)) descriptor->opening = opening;
    return opening;
}

long flags_of(int number) { return sys::call(SYS_fcntl, number, F_GETFL); }

}  // namespace

int descriptor_limit() { return limit; }

Opening describe_opened(int number, IoLayer layer, int flags, const char* path) {
    const Exclusive section;
    if (Descriptor* stale = find_descriptor(number)) clear(*stale);
    return describe(section, number, file_behind(section, number, path), layer, flags);
}

Opening describe_copy(int number, std::uint32_t file) {
    const Exclusive section;
    if (Descriptor* stale = find_descriptor(number)) clear(*stale);
    return describe(section, number, file, IoLayer::posix, std::max(flags_of(number), 0L));
}

Opening discover(int number, IoLayer layer) {
    const long flags = flags_of(number);
    if (flags < 0) return {};
    const Exclusive section;
    const Descriptor* descriptor = find_descriptor(number);
    // Another thread has just described it. That handle may be younger than the caller's call.
    if (descriptor != nullptr && descriptor->known().handle != 0) {
        Opening without_handle = descriptor->known();
        without_handle.handle = 0;
        return without_handle;
    }
    return describe(section, number, file_behind(section, number, nullptr), layer, flags);
}

void forget_descriptor(int number) {
    Descriptor* descriptor = find_descriptor(number);
    // A vfork child has descriptors of its own, but its parent's table.
    if (descriptor != nullptr && descriptor->known().handle != 0 && preload::is_tracing()) {
        clear(*descriptor);
    }
}

void forget_descriptors(unsigned first, unsigned last) {
    const auto end = static_cast<unsigned>(descriptor_limit());
    if (first >= end || !preload::is_tracing()) return;
    for (unsigned number = first; number < end && number <= last; ++number) {
        forget_descriptor(static_cast<int>(number));
    }
}

std::uint32_t file_at(int folder, const char* path) {
    const std::string_view name = path != nullptr ? path : "";
    if (folder == AT_FDCWD || name.starts_with('/')) return preload::file_id_of_path(name);
    if (name.empty()) {
        const Descriptor* descriptor = find_descriptor(folder);
        const Opening opening = descriptor != nullptr ? descriptor->known() : Opening{};
        return opening.file != 0 ? opening.file : discover(folder, IoLayer::posix).file;
    }
    const Exclusive section;
    journal::Path& whole = kernels_name(section, folder);
    if (whole.view().empty()) return preload::file_id(name);
    return preload::file_id_of_path((whole << "/" << name).view());
}

}  // namespace trace_run::interpose
