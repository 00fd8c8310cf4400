// A call on a descriptor or a path, and the ways in which it can end.
//
// A descriptor that is not known yet is named after the call, so that this is not part of its time
// and costs nothing where the call does not count. Like SharedCall::end, every `end_` may be used
// on a call that does not count, and leaves errno alone.
#pragma once

#include <sys/types.h>

#include "interpose/io/descriptors.hpp"
#include "interpose/libc_wrapper.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::interpose {

struct Transfer {
    static constexpr off_t at_position = -1;

    IoMode mode;
    std::uint64_t asked;
    ssize_t done;  // negative after a failure
    off_t offset = at_position;
};

class FileCall : public SharedCall {
public:
    static constexpr int no_descriptor = -1;

    explicit FileCall(Origin origin, int number = no_descriptor, IoLayer layer = IoLayer::posix);

    // For a wrapper that is all in line, and whose frame this is.
    FileCall(const void* frame, Origin origin, int number);

    void end_plainly();
    void end_transfer(const Transfer& transfer);
    // The call's descriptor is the one that was written.
    void end_copy(int source, std::uint64_t asked, ssize_t done);
    void end_seek(off_t offset, int whence, std::uint64_t position, bool succeeded);
    // Records what is left of the descriptor's bytes.
    void end_settling();
    // For a call that has flushed every stream.
    void end_flushing_all();

    // What a descriptor leaves behind when it is closed.
    struct Remains {
        Opening opening;
        std::array<std::uint64_t, 2> folded;  // by IoMode
        std::array<std::uint64_t, 2> unseen;
    };

    // Comes before the real call that closes the descriptor: from then on, its number may be
    // another thread's.
    [[nodiscard]] Remains release();
    void end_close(const Remains& released);

    // `opened` is negative after a failure.
    void end_open(int opened, int flags, const char* path, const Remains& released = {});
    // The call's descriptor is the original.
    void end_duplicate(int copy);

    enum class Effect : std::uint8_t { none, deletes };
    void end_on_path(bool succeeded, int folder, const char* path, Effect effect = Effect::none);

protected:
    void name_descriptor();
    [[nodiscard]] int number() const { return number_; }
    Descriptor* descriptor_;  // null if the table has no entry

private:
    struct Found {
        Descriptor* descriptor = nullptr;
        Opening opening;
    };

    FileCall(const void* frame, Origin origin, int number, IoLayer layer, Found found);

    static Found look_up(int number);
    static Remains take_backlog(Descriptor& descriptor, Opening opening);
    static Remains take_all(Descriptor* descriptor);

    void stop_and_name();
    [[nodiscard]] bool is_still_open() const;
    void add_backlog(const Remains& remains);
    void add_closing(const Remains& remains);
    void settle();
    void fold(IoMode mode, std::uint64_t bytes);
    void add_transfer(std::uint32_t handle, const Transfer& transfer) const;

    int number_;
    IoLayer layer_;
    Opening opening_;
};

// Records what is left of these descriptors' bytes, because they are about to be closed, or the
// program to end or exec.
void settle_descriptors(unsigned first = 0, unsigned last = ~0U);

// The way of a transfer. It is here so that the most frequent wrappers can be flattened around it;
// the others share one copy.

// Until the tracer has started in a forked child, the table is still the parent's.
[[gnu::always_inline]] inline FileCall::Found FileCall::look_up(int number) {
    if ((preload::gate.apis & journal::bit(Api::io)) == 0) [[unlikely]]
        return {};
    Descriptor* descriptor = find_descriptor(number);
    return {descriptor, descriptor != nullptr ? descriptor->known() : Opening{}};
}

[[gnu::always_inline]] inline FileCall::FileCall(const void* frame, Origin origin, int number,
                                                 IoLayer layer, Found found)
    : SharedCall(frame, Api::io, origin, found.opening.file),
      descriptor_(found.descriptor),
      number_(number),
      layer_(layer),
      opening_(found.opening) {}

inline FileCall::FileCall(Origin origin, int number, IoLayer layer)
    : FileCall(this, origin, number, layer, look_up(number)) {}

[[gnu::always_inline]] inline FileCall::FileCall(const void* frame, Origin origin, int number)
    : FileCall(frame, origin, number, IoLayer::posix, look_up(number)) {}

[[gnu::always_inline]] inline void FileCall::stop_and_name() {
    stop();
    if (opening_.handle == 0 && number_ >= 0) [[unlikely]]
        preload::on_a_copy(*this, [](FileCall& copy) { copy.name_descriptor(); });
}

// If another thread has closed it meanwhile, a record of ours might follow the handle's end.
[[gnu::always_inline]] inline bool FileCall::is_still_open() const {
    return opening_.handle != 0 &&
           (descriptor_ == nullptr || descriptor_->known().handle == opening_.handle);
}

[[gnu::always_inline]] inline void FileCall::settle() {
    if (descriptor_ == nullptr || (descriptor_->folded.empty() && descriptor_->unseen.empty()))
        [[likely]]
        return;
    preload::on_a_copy(*this, [](FileCall& copy) {
        copy.add_backlog(take_backlog(*copy.descriptor_, copy.opening_));
    });
}

[[gnu::always_inline]] inline void FileCall::add_transfer(std::uint32_t handle,
                                                          const Transfer& transfer) const {
    if (transfer.offset < 0 && transfer.done >= 0 &&
        transfer.asked == static_cast<std::uint64_t>(transfer.done)) [[likely]]
        return add_maybe_short<journal::event::IoWhole>(handle, transfer.mode, transfer.asked);
    const auto plus_one = [](std::int64_t value) {
        return static_cast<std::uint64_t>(std::max<std::int64_t>(value, -1)) + 1;
    };
    add(journal::event::IoTransfer{handle, transfer.mode, false, transfer.asked,
                                   plus_one(transfer.done), plus_one(transfer.offset), 0});
}

[[gnu::always_inline]] inline void FileCall::fold(IoMode mode, std::uint64_t bytes) {
    const std::uint64_t read = descriptor_->unseen.take(IoMode::read);
    const std::uint64_t written = descriptor_->unseen.take(IoMode::write);
    count_bytes(written, read);
    if (!is_event()) return;
    descriptor_->folded.add(IoMode::read, read + (mode == IoMode::read ? bytes : 0));
    descriptor_->folded.add(IoMode::write, written + (mode == IoMode::write ? bytes : 0));
}

inline void FileCall::end_transfer(const Transfer& transfer) {
    if (!*this) [[unlikely]]
        return;
    stop_and_name();
    if (transfer.done < 0) [[unlikely]] {
        if (errno == EAGAIN && is_brief_poll()) return finish_empty_poll();
    }
    const auto bytes = static_cast<std::uint64_t>(std::max<ssize_t>(transfer.done, 0));
    transfer.mode == IoMode::read ? count_bytes(0, bytes) : count_bytes(bytes, 0);
    if (!is_still_open()) [[unlikely]] {
        // A later call records these bytes, under the handle that another thread has just made.
        if (opening_.handle == 0 && descriptor_ != nullptr) fold(transfer.mode, bytes);
        return finish_or_fold();
    }
    if (is_foldable() && descriptor_ != nullptr) {
        fold(transfer.mode, bytes);
        return finish_or_fold();
    }
    settle();
    add_transfer(opening_.handle, transfer);
    finish();
}

}  // namespace trace_run::interpose

#pragma GCC visibility pop
