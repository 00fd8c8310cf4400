// Reading, writing, seeking and syncing through descriptors.
#include <aio.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdarg>
#include <span>

#include "interpose/io/file_call.hpp"

namespace trace_run::interpose {
namespace {

constexpr Kind transfers{Api::io, Role::file_io, Inside::program};
using Vector = const iovec*;

std::uint64_t size_asked(const void* /*buffer*/, size_t size, ssize_t /*done*/) { return size; }

// After a failure the vector may not be readable.
std::uint64_t size_asked(Vector parts, int count, ssize_t done) {
    std::uint64_t size = 0;
    for (const iovec& part : std::span(parts, done < 0 ? 0 : static_cast<std::size_t>(count))) {
        size += part.iov_len;
    }
    return size;
}

template <IoMode Mode, bool HasOffset>
struct Moves {
    static constexpr Kind kind = transfers;

    static ssize_t run(Origin origin, auto real, int number, auto data, auto size, auto... rest) {
        FileCall call(origin, number);
        return move(call, real, number, data, size, rest...);
    }

    static ssize_t move(FileCall& call, auto real, int number, auto data, auto size, auto... rest) {
        const ssize_t done = real(number, data, size, rest...);
        Transfer transfer{Mode, size_asked(data, size, done), done};
        if constexpr (HasOffset) transfer.offset = argument<0>(rest...);
        call.end_transfer(transfer);
        return done;
    }
};
using Read = Moves<IoMode::read, false>;
using ReadAt = Moves<IoMode::read, true>;
using Write = Moves<IoMode::write, false>;
using WriteAt = Moves<IoMode::write, true>;

// For the most frequent: all of the way is in the wrapper.
template <class Handler>
struct Flat : Handler {
    [[gnu::flatten]] static ssize_t run(Origin origin, auto real, int number, auto... rest) {
        FileCall call(preload::own_frame(), origin, number);
        return Handler::move(call, real, number, rest...);
    }
};

struct Print {
    static constexpr Kind kind = transfers;

    static int run(Origin origin, auto real, int number, auto... rest) {
        FileCall call(origin, number);
        const int done = real(number, rest...);
        call.end_transfer({IoMode::write, static_cast<std::uint64_t>(std::max(done, 0)), done});
        return done;
    }
};

template <std::size_t SourceAt, std::size_t TargetAt, std::size_t SizeAt>
struct Copies {
    static constexpr Kind kind = transfers;

    static ssize_t run(Origin origin, auto real, auto... arguments) {
        FileCall call(origin, argument<TargetAt>(arguments...));
        const ssize_t done = real(arguments...);
        call.end_copy(argument<SourceAt>(arguments...), argument<SizeAt>(arguments...), done);
        return done;
    }
};
using SendFile = Copies<1, 0, 3>;
using Splice = Copies<0, 2, 4>;

struct Sync {
    static constexpr Kind kind = transfers;

    static int run(Origin origin, auto real, int number, auto... rest) {
        FileCall call(origin, number);
        const int result = real(number, rest...);
        call.end_transfer({IoMode::flush, 0, result});
        return result;
    }
};

struct Seek {
    static constexpr Kind kind{Api::io, Role::file_metadata, Inside::program};

    static off_t run(Origin origin, auto real, int number, off_t offset, int whence) {
        FileCall call(origin, number);
        const off_t position = real(number, offset, whence);
        call.end_seek(offset, whence, static_cast<std::uint64_t>(position), position != -1);
        return position;
    }
};

struct StartAsynchronous {
    static constexpr Kind kind = transfers;

    static int run(Origin origin, auto real, aiocb* request) {
        FileCall call(origin, request->aio_fildes);
        const int result = real(request);
        call.end_plainly();
        return result;
    }
};

// Only here does the program learn how many bytes have moved. glibc notes the direction in the
// request, however that was started.
struct EndAsynchronous {
    static constexpr Kind kind = transfers;

    static ssize_t run(Origin origin, auto real, aiocb* request) {
        constexpr int large_file_bit = 128;
        FileCall call(origin, request->aio_fildes);
        const ssize_t done = real(request);
        const int operation = request->aio_lio_opcode & ~large_file_bit;
        if (operation == LIO_READ || operation == LIO_WRITE) {
            call.end_transfer({operation == LIO_READ ? IoMode::read : IoMode::write,
                               request->aio_nbytes, done, request->aio_offset});
        } else {
            call.end_plainly();
        }
        return done;
    }
};

using AwaitAsynchronous = Timed<Role::file_io, SharedCall::As::foldable, Inside::program, Api::io>;

}  // namespace

TRACE_RUN_WRAP(read, read, Flat<Read>, ssize_t, int, void*, size_t)
TRACE_RUN_WRAP(__read_chk, read, Read, ssize_t, int, void*, size_t, size_t)
TRACE_RUN_WRAP(readv, readv, Read, ssize_t, int, Vector, int)
TRACE_RUN_WRAP_64(pread, ReadAt, ssize_t, int, void*, size_t, off_t)
TRACE_RUN_WRAP(__pread_chk, pread, ReadAt, ssize_t, int, void*, size_t, off_t, size_t)
TRACE_RUN_WRAP(__pread64_chk, pread, ReadAt, ssize_t, int, void*, size_t, off_t, size_t)
TRACE_RUN_WRAP_64(preadv, ReadAt, ssize_t, int, Vector, int, off_t)
TRACE_RUN_WRAP(preadv2, preadv2, ReadAt, ssize_t, int, Vector, int, off_t, int)
TRACE_RUN_WRAP(preadv64v2, preadv2, ReadAt, ssize_t, int, Vector, int, off_t, int)

TRACE_RUN_WRAP(write, write, Flat<Write>, ssize_t, int, const void*, size_t)
TRACE_RUN_WRAP(writev, writev, Write, ssize_t, int, Vector, int)
TRACE_RUN_WRAP_64(pwrite, WriteAt, ssize_t, int, const void*, size_t, off_t)
TRACE_RUN_WRAP_64(pwritev, WriteAt, ssize_t, int, Vector, int, off_t)
TRACE_RUN_WRAP(pwritev2, pwritev2, WriteAt, ssize_t, int, Vector, int, off_t, int)
TRACE_RUN_WRAP(pwritev64v2, pwritev2, WriteAt, ssize_t, int, Vector, int, off_t, int)

TRACE_RUN_WRAP(vdprintf, vdprintf, Print, int, int, const char*, va_list)
TRACE_RUN_WRAP(__vdprintf_chk, vdprintf, Print, int, int, int, const char*, va_list)
TRACE_RUN_WRAP_VARIADIC(dprintf, dprintf, Print, vdprintf, int, const char*)
TRACE_RUN_WRAP_VARIADIC(__dprintf_chk, dprintf, Print, __vdprintf_chk, int, int, const char*)

TRACE_RUN_WRAP_64(sendfile, SendFile, ssize_t, int, int, off_t*, size_t)
TRACE_RUN_WRAP(splice, splice, Splice, ssize_t, int, off_t*, int, off_t*, size_t, unsigned)
TRACE_RUN_WRAP(copy_file_range, copy_file_range, Splice, ssize_t, int, off_t*, int, off_t*, size_t,
               unsigned)

TRACE_RUN_WRAP(fsync, fsync, Sync, int, int)
TRACE_RUN_WRAP(fdatasync, fdatasync, Sync, int, int)
TRACE_RUN_WRAP(syncfs, syncfs, Sync, int, int)
TRACE_RUN_WRAP(sync_file_range, sync_file_range, Sync, int, int, off_t, off_t, unsigned)
TRACE_RUN_WRAP_64(lseek, Seek, off_t, int, off_t, int)

TRACE_RUN_WRAP_64(aio_read, StartAsynchronous, int, aiocb*)
TRACE_RUN_WRAP_64(aio_write, StartAsynchronous, int, aiocb*)
TRACE_RUN_WRAP_64(aio_return, EndAsynchronous, ssize_t, aiocb*)
TRACE_RUN_WRAP_64(aio_suspend, AwaitAsynchronous, int, const aiocb* const*, int, const timespec*)

}  // namespace trace_run::interpose
