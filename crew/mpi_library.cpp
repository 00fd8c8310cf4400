#include "crew/mpi_library.hpp"

#include <dlfcn.h>

#include "support/error.hpp"

namespace trace_run::crew {
namespace {

constexpr MpiLibrary::Handle mpich_comm_world = 0x44000000;
constexpr MpiLibrary::Handle mpich_byte = 0x4c00010d;
constexpr int thread_funneled = 1;  // in both
constexpr int tag = 0;

}  // namespace

MpiLibrary::MpiLibrary(std::span<const std::string> files) {
    std::string cause;
    for (const std::string& file : files) {
        // Open MPI's plug-ins look for its symbols among the global ones.
        if (void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_GLOBAL)) {
            find_functions(library, file);
            return;
        }
        cause = dlerror();
    }
    throw support::Error("cannot load MPI: {}", cause);
}

void MpiLibrary::find_functions(void* library, const std::string& file) {
    const auto find = [&]<class Function>(Function& function, const char* name) {
        function = reinterpret_cast<Function>(dlsym(library, name));
        if (!function) throw support::Error("{} is no MPI: it lacks {}", file, name);
    };
    find(init_thread_, "MPI_Init_thread");
    find(finalize_, "MPI_Finalize");
    find(comm_rank_, "MPI_Comm_rank");
    find(comm_size_, "MPI_Comm_size");
    find(issend_, "MPI_Issend");
    find(irecv_, "MPI_Irecv");
    find(test_, "MPI_Test");
    find(wait_, "MPI_Wait");
    find(cancel_, "MPI_Cancel");
    find(get_count_, "MPI_Get_count");
    if (dlsym(library, "ompi_mpi_comm_world") != nullptr) {
        find(world_, "ompi_mpi_comm_world");
        find(byte_, "ompi_mpi_byte");
    } else if (dlsym(library, "MPIR_Dup_fn") != nullptr) {
        world_ = mpich_comm_world;
        byte_ = mpich_byte;
    } else {
        throw support::Error("{} has the binary interface of neither Open MPI nor MPICH", file);
    }
}

void MpiLibrary::start() {
    int number = 0;
    if (init_thread_(nullptr, nullptr, thread_funneled, &number) != 0)
        throw support::Error("MPI cannot start; give --mpi no to work without it");
    comm_rank_(world_, &number);
    rank_ = static_cast<std::size_t>(number);
    comm_size_(world_, &number);
    size_ = static_cast<std::size_t>(number);
}

void MpiLibrary::finish() const { finalize_(); }

MpiLibrary::Handle MpiLibrary::begin_send(std::span<const std::byte> bytes, std::size_t to) const {
    Handle request = 0;
    issend_(bytes.data(), static_cast<int>(bytes.size()), byte_, static_cast<int>(to), tag, world_,
            &request);
    return request;
}

MpiLibrary::Handle MpiLibrary::begin_receive(std::span<std::byte> room, std::size_t from) const {
    Handle request = 0;
    irecv_(room.data(), static_cast<int>(room.size()), byte_, static_cast<int>(from), tag, world_,
           &request);
    return request;
}

bool MpiLibrary::has_sent(Handle& request) const {
    int is_done = 0;
    Status status{};
    test_(&request, &is_done, &status);
    return is_done != 0;
}

std::optional<std::size_t> MpiLibrary::has_received(Handle& request) const {
    int is_done = 0;
    Status status{};
    test_(&request, &is_done, &status);
    if (is_done == 0) return std::nullopt;
    int count = 0;
    get_count_(&status, byte_, &count);
    return count;
}

void MpiLibrary::cancel_receive(Handle& request) const {
    Status status{};
    cancel_(&request);
    wait_(&request, &status);
}

}  // namespace trace_run::crew
