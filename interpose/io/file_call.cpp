#include "interpose/io/file_call.hpp"

namespace trace_run::interpose {
namespace {

namespace event = journal::event;

constexpr std::array<IoMode, 2> directions{IoMode::read, IoMode::write};

constexpr std::size_t index_of(IoMode mode) { return static_cast<std::size_t>(mode); }

}  // namespace

void FileCall::name_descriptor() {
    opening_ = discover(number_, layer_);
    descriptor_ = find_descriptor(number_);
    change_object(opening_.file);
}

FileCall::Remains FileCall::take_backlog(Descriptor& descriptor, Opening opening) {
    Remains remains{opening};
    for (const IoMode mode : directions) {
        remains.folded[index_of(mode)] = descriptor.folded.take(mode);
        remains.unseen[index_of(mode)] = descriptor.unseen.take(mode);
    }
    return remains;
}

FileCall::Remains FileCall::take_all(Descriptor* descriptor) {
    if (descriptor == nullptr || descriptor->known().handle == 0) return {};
    return take_backlog(*descriptor, descriptor->opening.exchange({}));
}

void FileCall::add_backlog(const Remains& remains) {
    const auto [read, written] = remains.unseen;
    if ((read | written) != 0) count_bytes_for(remains.opening.file, written, read);
    for (const IoMode mode : directions) {
        const std::uint64_t bytes = remains.folded[index_of(mode)] + remains.unseen[index_of(mode)];
        if (bytes != 0) add(event::IoFolded{remains.opening.handle, mode, bytes});
    }
}

void FileCall::add_closing(const Remains& remains) {
    if (remains.opening.handle == 0) return;
    add_backlog(remains);
    add(event::Closed{remains.opening.handle});
}

void FileCall::end_plainly() {
    if (!*this) return;
    stop_and_name();
    finish_or_fold();
}

void FileCall::end_copy(int source, std::uint64_t asked, ssize_t done) {
    if (!*this) return;
    stop_and_name();
    Opening from = look_up(source).opening;
    if (from.handle == 0) from = discover(source, IoLayer::posix);
    const auto bytes = static_cast<std::uint64_t>(std::max<ssize_t>(done, 0));
    count_bytes(bytes, 0);
    count_bytes_for(from.file, 0, bytes);
    // Two transfers on one handle could not be told apart.
    if (from.handle == opening_.handle) {
        if (is_still_open()) add(event::IoFolded{from.handle, IoMode::read, bytes});
    } else if (from.handle != 0) {
        add_transfer(from.handle, {IoMode::read, asked, done});
    }
    if (is_still_open()) add_transfer(opening_.handle, {IoMode::write, asked, done});
    finish();
}

void FileCall::end_seek(off_t offset, int whence, std::uint64_t position, bool succeeded) {
    if (!*this) return;
    stop_and_name();
    if (!succeeded || is_foldable() || !is_still_open()) return finish_or_fold();
    settle();
    add(event::Seek{opening_.handle, offset, static_cast<std::uint8_t>(whence), position});
    finish();
}

void FileCall::end_settling() {
    if (!*this) return;
    stop_and_name();
    if (is_still_open()) settle();
    finish();
}

void FileCall::end_flushing_all() {
    if (!*this) return;
    stop();
    bool has_details = false;
    for (int number = 0; number < descriptor_limit(); ++number) {
        const auto [descriptor, opening] = look_up(number);
        if (opening.handle == 0 || descriptor->unseen.empty()) continue;
        add_backlog(take_backlog(*descriptor, opening));
        has_details = true;
    }
    has_details ? finish() : finish_or_fold();
}

FileCall::Remains FileCall::release() {
    if (*this) return take_all(descriptor_);
    forget_descriptor(number_);
    return {};
}

void FileCall::end_close(const Remains& released) {
    if (!*this) return;
    stop();
    if (released.opening.handle == 0) return finish_or_fold();
    add_closing(released);
    finish();
}

void FileCall::end_open(int opened, int flags, const char* path, const Remains& released) {
    if (!*this) return forget_descriptor(opened);
    stop();
    add_closing(released);
    if (opened >= 0) {
        const Opening opening = describe_opened(opened, layer_, flags, path);
        change_object(opening.file);
        add(event::Opened{opening.handle, static_cast<std::uint32_t>(flags)});
    }
    finish();
}

void FileCall::end_duplicate(int copy) {
    if (copy < 0 || copy == number_) return end_plainly();
    if (!*this) return forget_descriptor(copy);
    const Remains replaced = take_all(find_descriptor(copy));
    stop_and_name();
    add_closing(replaced);
    if (is_still_open()) {
        add(event::Duplicated{opening_.handle, describe_copy(copy, opening_.file).handle});
    }
    finish();
}

// After a failure the path may name nothing, or not even be readable.
void FileCall::end_on_path(bool succeeded, int folder, const char* path, Effect effect) {
    if (!*this) return;
    stop();
    if (!succeeded) return finish_or_fold();
    const std::uint32_t file = file_at(folder, path);
    change_object(file);
    if (effect != Effect::deletes) return finish_or_fold();
    add(event::Deleted{layer_, file});
    finish();
}

void settle_descriptors(unsigned first, unsigned last) {
    const Origin origin{function_named<"(remaining I/O)", Api::io, Role::file_io, Inside::program>,
                        nullptr};
    for (unsigned each = first; each < static_cast<unsigned>(descriptor_limit()) && each <= last;
         ++each) {
        const auto number = static_cast<int>(each);
        const Descriptor* descriptor = find_descriptor(number);
        if (descriptor != nullptr && !(descriptor->folded.empty() && descriptor->unseen.empty())) {
            FileCall(origin, number).end_settling();
        }
    }
}

}  // namespace trace_run::interpose
