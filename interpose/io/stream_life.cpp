// Opening, positioning, flushing and closing streams.
#include <fcntl.h>

#include <string_view>

#include "interpose/io/stream_call.hpp"
#include "journal/text.hpp"
#include "preload/shell.hpp"

namespace trace_run::interpose {
namespace {

using Text = const char*;

int flags_in(std::string_view mode) {
    mode = journal::take_until(mode, ',');
    const auto has = [&](char letter) { return mode.find(letter) != std::string_view::npos; };
    const int access = has('+') ? O_RDWR : mode.starts_with('r') ? O_RDONLY : O_WRONLY;
    return access | (mode.starts_with('w') ? O_CREAT | O_TRUNC : 0) |
           (mode.starts_with('a') ? O_CREAT | O_APPEND : 0) | (has('x') ? O_EXCL : 0) |
           (has('e') ? O_CLOEXEC : 0);
}

FILE* end_opening(FileCall& call, FILE* stream, Text path, Text mode,
                  const FileCall::Remains& released = {}) {
    forget_stream(descriptor_of(stream));
    call.end_open(descriptor_of(stream), stream != nullptr ? flags_in(mode) : 0, path, released);
    return stream;
}

struct OpenStream {
    static constexpr Kind kind = stream_metadata;

    static FILE* run(Origin origin, auto real, Text path, Text mode) {
        FileCall call(origin, FileCall::no_descriptor, IoLayer::stdio);
        return end_opening(call, real(path, mode), path, mode);
    }
};

struct OpenTemporary : OpenStream {
    static FILE* run(Origin origin, auto real) {
        FileCall call(origin, FileCall::no_descriptor, IoLayer::stdio);
        return end_opening(call, real(), nullptr, "w+");
    }
};

struct OpenCommand : OpenStream {
    static FILE* run(Origin origin, auto real, Text command, Text mode) {
        FileCall call(origin, FileCall::no_descriptor, IoLayer::stdio);
        FILE* stream = [&] {
            const preload::ShellEnvironment environment;
            return real(command, mode);
        }();
        return end_opening(call, stream, nullptr, mode);
    }
};

struct Reopen : OpenStream {
    static FILE* run(Origin origin, auto real, Text path, Text mode, FILE* stream) {
        StreamCall call(origin, stream);
        const FileCall::Remains released = call.release();
        return end_opening(call, real(path, mode, stream), path, mode, released);
    }
};

// The stream goes on with the descriptor's handle.
struct Adopt : OpenStream {
    static FILE* run(Origin origin, auto real, int number, Text mode) {
        FileCall call(origin, number, IoLayer::stdio);
        FILE* stream = real(number, mode);
        forget_stream(descriptor_of(stream));
        call.end_plainly();
        return stream;
    }
};

struct CloseStream : OpenStream {
    static int run(Origin origin, auto real, FILE* stream) {
        if (descriptor_of(stream) < 0) return real(stream);
        StreamCall call(origin, stream);
        const FileCall::Remains released = call.release();
        const int result = real(stream);
        call.end_close(released);
        return result;
    }
};

struct FlushStream {
    static constexpr Kind kind = stream_transfers;

    static int run(Origin origin, auto real, FILE* stream) {
        if (stream == nullptr) {
            mark_all_streams();
            FileCall call(origin);
            const int result = real(stream);
            call.end_flushing_all();
            mark_all_streams();
            return result;
        }
        if (descriptor_of(stream) < 0) return real(stream);
        StreamCall call(origin, stream);
        const int result = real(stream);
        call.end_transfer({IoMode::flush, 0, result});
        return result;
    }
};

int seek_stream(Origin origin, FILE* stream, off_t offset, int whence, auto seek) {
    if (descriptor_of(stream) < 0) return seek();
    StreamCall call(origin, stream);
    const int result = seek();
    call.end_seek(offset, whence, result == 0);
    return result;
}

struct SeekStream : OpenStream {
    static int run(Origin origin, auto real, FILE* stream, off_t offset, int whence) {
        return seek_stream(origin, stream, offset, whence,
                           [&] { return real(stream, offset, whence); });
    }
    static int run(Origin origin, auto real, FILE* stream, const fpos_t* position) {
        return seek_stream(origin, stream, position->__pos, SEEK_SET,
                           [&] { return real(stream, position); });
    }
    static void run(Origin origin, auto real, FILE* stream) {
        seek_stream(origin, stream, 0, SEEK_SET, [&] { return real(stream), 0; });
    }
};

struct OnStream : OpenStream {
    static auto run(Origin origin, auto real, FILE* stream, auto... rest) {
        if (descriptor_of(stream) < 0) return real(stream, rest...);
        StreamCall call(origin, stream);
        const auto result = real(stream, rest...);
        call.end_plainly();
        return result;
    }
};

}  // namespace

TRACE_RUN_WRAP_64(fopen, OpenStream, FILE*, Text, Text)
TRACE_RUN_WRAP_64(freopen, Reopen, FILE*, Text, Text, FILE*)
TRACE_RUN_WRAP_64(tmpfile, OpenTemporary, FILE*)
TRACE_RUN_WRAP(fdopen, fdopen, Adopt, FILE*, int, Text)
TRACE_RUN_WRAP(popen, popen, OpenCommand, FILE*, Text, Text)
TRACE_RUN_WRAP(fclose, fclose, CloseStream, int, FILE*)
TRACE_RUN_WRAP(pclose, pclose, CloseStream, int, FILE*)

TRACE_RUN_WRAP(fflush, fflush, FlushStream, int, FILE*)
TRACE_RUN_WRAP(fflush_unlocked, fflush_unlocked, FlushStream, int, FILE*)
TRACE_RUN_WRAP(setvbuf, setvbuf, OnStream, int, FILE*, char*, int, size_t)

TRACE_RUN_WRAP(fseek, fseek, SeekStream, int, FILE*, long, int)
TRACE_RUN_WRAP_64(fseeko, SeekStream, int, FILE*, off_t, int)
TRACE_RUN_WRAP_64(fsetpos, SeekStream, int, FILE*, const fpos_t*)
TRACE_RUN_WRAP(rewind, rewind, SeekStream, void, FILE*)
TRACE_RUN_WRAP(ftell, ftell, OnStream, long, FILE*)
TRACE_RUN_WRAP_64(ftello, OnStream, off_t, FILE*)

}  // namespace trace_run::interpose
