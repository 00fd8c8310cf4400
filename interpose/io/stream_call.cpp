#include "interpose/io/stream_call.hpp"

#include "preload/hooks.hpp"
#include "preload/process.hpp"

// glibc's list of the open streams.
extern "C" {
extern FILE* _IO_list_all;
void _IO_list_lock();
void _IO_list_unlock();
}

namespace trace_run::interpose {
namespace {

// What passes through a buffer in the pause is not to be counted afterwards.
void prepare_pause() {
    settle_descriptors();
    for (int number = 0; number < descriptor_limit(); ++number) {
        if (Descriptor* descriptor = find_descriptor(number)) descriptor->mark.lose_track();
    }
}

// exit is about to flush the streams.
void prepare_exit() {
    mark_all_streams();
    settle_descriptors();
}

TRACE_RUN_HOOKS stream_call_hooks{.pausing = prepare_pause, .exiting = prepare_exit};

}  // namespace

[[gnu::flatten]] StreamCall::StreamCall(Origin origin, const FILE* stream)
    : FileCall(origin, descriptor_of(stream), IoLayer::stdio), stream_(stream) {
    if (*this && descriptor_ != nullptr) enter_mark(*(marked_ = descriptor_), stream);
}

void StreamCall::leave_mark() {
    if (marked_ != nullptr) return marked_->mark.leave(stream_);
    if (!*this) return;
    // The table had no entry when the call began.
    if (descriptor_of(stream_) == number()) {
        name_descriptor();
    } else {
        discover(descriptor_of(stream_), IoLayer::stdio);
    }
    marked_ = find_descriptor(descriptor_of(stream_));
    if (marked_ == nullptr) return;
    marked_->mark.enter(stream_);
    marked_->mark.leave(stream_);
}

void StreamCall::end_plainly() {
    leave_mark();
    FileCall::end_plainly();
}

[[gnu::flatten]] void StreamCall::end_transfer(Transfer transfer) {
    leave_mark();
    if (transfer.mode == IoMode::read && transfer.done > 0 && marked_ != nullptr) {
        transfer.done =
            static_cast<ssize_t>(newly_read(*marked_, static_cast<std::uint64_t>(transfer.done)));
    }
    FileCall::end_transfer(transfer);
}

void StreamCall::end_seek(off_t offset, int whence, bool succeeded) {
    leave_mark();
    if (succeeded && marked_ != nullptr) marked_->pushed_back = 0;
    // After a seek the stream knows where in the file its buffer ends.
    const off_t position = stream_->_offset - (stream_->_IO_read_end - stream_->_IO_read_ptr);
    const bool is_known = stream_->_offset >= 0 && stream_->_mode <= 0;
    FileCall::end_seek(offset, whence, static_cast<std::uint64_t>(is_known ? position : -1),
                       succeeded);
}

void StreamCall::end_push_back(bool succeeded) {
    leave_mark();
    if (succeeded && marked_ != nullptr) marked_->pushed_back = marked_->pushed_back + 1;
    FileCall::end_plainly();
}

FileCall::Remains StreamCall::release() {
    forget_stream(descriptor_of(stream_));
    return FileCall::release();
}

void mark_all_streams() {
    if (descriptor_limit() == 0 || !preload::is_tracing()) return;
    _IO_list_lock();
    for (const FILE* stream = _IO_list_all; stream != nullptr; stream = stream->_chain) {
        Descriptor* descriptor = find_descriptor(descriptor_of(stream));
        if (descriptor == nullptr || !descriptor->mark.is_of(stream)) continue;
        enter_mark(*descriptor, stream);
        descriptor->mark.leave(stream);
    }
    _IO_list_unlock();
}

void forget_stream(int number) {
    if (Descriptor* descriptor = find_descriptor(number)) {
        descriptor->mark.reset();
        descriptor->pushed_back = 0;
    }
}

}  // namespace trace_run::interpose
