// MPI-IO.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "interpose/mpi/backend/request_life.hpp"
#include "preload/files.hpp"
#include "preload/process.hpp"
#include "preload/script.hpp"

namespace trace_run::mpi::TRACE_RUN_BACKEND {

using Io = journal::IoMode;

// A file that was opened out of our sight has the number 0, and gets no records.
inline FileInfo& file_of(MPI_File handle) {
    static constinit FileInfo unknown{};
    FileInfo* file = files.find(key(handle));
    return file != nullptr ? *file : unknown;
}

inline std::uint32_t file_named(const char* text) {
    if (text == nullptr || !preload::is_tracing()) return 0;
    // ROMIO takes the kind of file system as a prefix, as in "lustre:/scratch/out".
    std::string_view name = text;
    const std::size_t end = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz2");
    if (end != std::string_view::npos && name[end] == ':') name.remove_prefix(end + 1);
    return preload::file_id_of_path(name);
}

// Makes the call such that files which the library opens meanwhile belong to `file`.
int call_on(const Call& call, const FileInfo& file, bool collective, auto real, auto... arguments) {
    if (collective && file.comm != 0) call.await({Awaited::Kind::collective, file.comm, -1, -1});
    const std::uint32_t outer = std::exchange(preload::local.io_parent, file.handle);
    const int code = real(arguments...);
    preload::local.io_parent = outer;
    return code;
}

inline std::uint32_t open_flags(int mode) {
    const auto map = [&](int ours, int theirs) { return (mode & ours) != 0 ? theirs : 0; };
    return as_number(map(MPI_MODE_WRONLY, O_WRONLY) | map(MPI_MODE_RDWR, O_RDWR) |
                     map(MPI_MODE_CREATE, O_CREAT) | map(MPI_MODE_EXCL, O_EXCL) |
                     map(MPI_MODE_APPEND, O_APPEND));
}

struct OpenFile {
    static std::uint32_t object(MPI_Comm, const char* name, auto...) { return file_named(name); }

    static int run(Call& call, auto real, MPI_Comm handle, const char* name, int mode,
                   MPI_Info info, MPI_File* made) {
        Comm comm(handle);
        comm.await(call, Awaited::Kind::collective);
        FileInfo file{preload::new_handle(), file_named(name)};
        const int code = call_on(call, file, false, real, handle, name, mode, info, made);
        if (code == MPI_SUCCESS) file.comm = comm.accepted().recorded_id;
        preload::define_handle(
            {file.handle, file.file, journal::IoLayer::mpi, open_flags(mode), 0, file.comm});
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        files.insert(preload::Exclusive(), key(*made), file);
        call.stop();
        call.add(event::Opened{file.handle, open_flags(mode)});
        call.finish();
        return code;
    }
};

struct CloseFile {
    static std::uint32_t object(MPI_File* variable) {
        return variable != nullptr ? file_of(*variable).file : 0;
    }

    static int run(Call& call, auto real, MPI_File* variable) {
        if (variable == nullptr) return end_plainly(call, real(variable));
        const std::uintptr_t handle = key(*variable);
        const FileInfo& known = file_of(*variable);
        const FileInfo file = known;
        const int code = call_on(call, file, true, real, variable);
        if (code != MPI_SUCCESS || file.handle == 0) return end_plainly(call, code);
        if (const preload::Exclusive section; known.handle == file.handle) files.erase(handle);
        call.stop();
        call.add(event::Closed{file.handle});
        call.finish();
        return code;
    }
};

struct DeleteFile {
    static std::uint32_t object(const char* name, MPI_Info) { return file_named(name); }

    static int run(Call& call, auto real, const char* name, MPI_Info info) {
        const int code = real(name, info);
        const std::uint32_t file = code == MPI_SUCCESS ? file_named(name) : 0;
        call.stop();
        if (file != 0) call.add(event::Deleted{journal::IoLayer::mpi, file});
        call.finish();
        return code;
    }
};

struct OnFile {
    static std::uint32_t object(MPI_File handle, auto...) { return file_of(handle).file; }

    static int run(Call& call, auto real, MPI_File handle, auto... arguments) {
        return end_plainly(call, call_on(call, file_of(handle), false, real, handle, arguments...));
    }
};

[[gnu::noinline]] inline int end_file_transfer(Call call, int code,
                                               const event::IoTransfer& transfer) {
    call.stop();
    const std::uint64_t done = transfer.done != 0 ? transfer.done - 1 : 0;
    call.count_bytes(transfer.mode == Io::write ? done : 0, transfer.mode == Io::read ? done : 0);
    if (transfer.handle != 0) call.add(transfer);
    call.finish();
    return code;
}

struct SyncFile : OnFile {
    static int run(Call& call, auto real, MPI_File handle) {
        const FileInfo& file = file_of(handle);
        const int code = call_on(call, file, true, real, handle);
        return end_file_transfer(call, code,
                                 {file.handle, Io::flush, true, 0, code == MPI_SUCCESS ? 1U : 0U});
    }
};

// Offsets count elementary types within the view, as the program gave them.
struct SeekFile : OnFile {
    static int run(Call& call, auto real, MPI_File handle, MPI_Offset offset, int whence) {
        const FileInfo& file = file_of(handle);
        const int code = call_on(call, file, false, real, handle, offset, whence);
        if (code != MPI_SUCCESS || file.handle == 0) return end_plainly(call, code);
        const std::uint8_t from = whence == MPI_SEEK_SET   ? SEEK_SET
                                  : whence == MPI_SEEK_CUR ? SEEK_CUR
                                                           : SEEK_END;
        call.stop();
        call.add(event::Seek{file.handle, offset, from,
                             from == SEEK_SET ? static_cast<std::uint64_t>(offset) : ~0ULL});
        call.finish();
        return code;
    }
};

// The arguments are an optional offset, then the buffer, count and type, then `Trailing` more.
template <std::size_t Trailing>
event::IoTransfer describe_transfer(const FileInfo& file, Io mode, bool collective,
                                    auto... arguments) {
    std::uint64_t offset = 0;
    if constexpr (sizeof...(arguments) == 4 + Trailing) {
        offset = static_cast<std::uint64_t>(argument<0>(arguments...)) + 1;
    }
    const std::uint64_t asked =
        size_of(last_argument<Trailing + 1>(arguments...), last_argument<Trailing>(arguments...));
    return {file.handle, mode, collective, asked, 0, offset, 0};
}

// Not every library fills in the status of a write, or of a read of nothing.
inline std::uint64_t bytes_done(Io mode, std::uint64_t asked, const MPI_Status& status) {
    return mode == Io::read ? std::min(asked, bytes_in(status)) : asked;
}

template <Io Mode, bool IsCollective>
struct FileTransfer : OnFile {
    static int run(Call& call, auto real, MPI_File handle, auto... arguments) {
        const FileInfo& file = file_of(handle);
        const Status status(last_argument(arguments...));
        const auto ours = [&]<class Argument>(Argument given) {
            if constexpr (std::is_same_v<Argument, MPI_Status*>) given = status.get();
            return given;
        };
        const int code = call_on(call, file, IsCollective, real, handle, ours(arguments)...);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        event::IoTransfer transfer = describe_transfer<1>(file, Mode, IsCollective, arguments...);
        transfer.done = bytes_done(Mode, transfer.asked, *status) + 1;
        return end_file_transfer(call, code, transfer);
    }
};

// Writes the start of a transfer into a stopped call, and returns its number in the trace or 0.
inline std::uint64_t add_transfer_start(const Call& call, event::IoTransfer transfer) {
    if (!call.is_event() || transfer.handle == 0) return 0;
    transfer.request = new_request_id();
    call.add(transfer);
    return transfer.request;
}

template <Io Mode, bool IsCollective>
struct StartFileTransfer : OnFile {
    static int run(Call& call, auto real, MPI_File handle, auto... arguments) {
        const FileInfo& file = file_of(handle);
        const int code = call_on(call, file, false, real, handle, arguments...);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        const auto transfer = describe_transfer<1>(file, Mode, IsCollective, arguments...);
        call.stop();
        track_request(last_argument(arguments...), false, [&](Request& request) {
            request.kind = Kind::file;
            request.object = file.handle;
            request.bytes = transfer.asked;
            const preload::Function& function = functions[real.entry / 2];
            request.access = {&function, preload::script_line_or(function, real.caller), file.file,
                              Mode};
            request.id = add_transfer_start(call, transfer);
        });
        call.finish();
        return code;
    }
};

template <Io Mode>
struct BeginFileTransfer : OnFile {
    static int run(Call& call, auto real, MPI_File handle, auto... arguments) {
        FileInfo& file = file_of(handle);
        const int code = call_on(call, file, true, real, handle, arguments...);
        if (code != MPI_SUCCESS) return end_plainly(call, code);
        const auto transfer = describe_transfer<0>(file, Mode, true, arguments...);
        call.stop();
        file.split_bytes = transfer.asked;
        file.split_request = add_transfer_start(call, transfer);
        call.finish();
        return code;
    }
};

template <Io Mode>
struct EndFileTransfer : OnFile {
    static int run(Call& call, auto real, MPI_File handle, auto buffer, MPI_Status* theirs) {
        FileInfo& file = file_of(handle);
        const Status status(theirs);
        const int code = call_on(call, file, true, real, handle, buffer, status.get());
        const bool succeeded = code == MPI_SUCCESS;
        const std::uint64_t done = succeeded ? bytes_done(Mode, file.split_bytes, *status) : 0;
        call.stop();
        call.count_bytes(Mode == Io::write ? done : 0, Mode == Io::read ? done : 0);
        if (const std::uint64_t request = std::exchange(file.split_request, 0)) {
            call.add(event::IoDone{file.handle, succeeded ? done + 1 : 0, request});
        }
        call.finish();
        return code;
    }
};

}  // namespace trace_run::mpi::TRACE_RUN_BACKEND
