// What the tracer remembers of an operation between the call that starts it and the one that ends
// it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "journal/events.hpp"
#include "preload/function.hpp"
#include "preload/pages.hpp"

#pragma GCC visibility push(hidden)

namespace trace_run::mpi {

// Whether threads may call MPI at the same time. If not, nothing here takes a lock.
inline constinit bool threads_are_concurrent = false;

struct CommInfo;

struct Request {
    enum class Kind : std::uint8_t {
        nothing,  // it has a handle but moves no message, as with MPI_PROC_NULL
        send,
        receive,
        known_receive,  // its status is not needed, and not to be trusted
        send_receive,   // the send has the number `id` and the receive the next
        collective,
        one_sided,
        file,
    };

    Request* next;
    std::uintptr_t handle;
    const void* variable;  // where the program got the handle
    std::uint64_t id;      // in the trace; 0 if its start is not there
    Kind kind;
    bool persistent;
    bool active;
    bool cancelling;
    std::uint32_t object;  // the communicator, window or file handle; 0 if it gets no records
    std::int32_t peer;
    std::int32_t tag;
    std::uint64_t bytes;

    struct Collective {
        journal::event::Collective record;
        CommInfo* comm;
        std::uint32_t created;
    };
    struct FileAccess {
        const preload::Function* function;
        const void* caller;
        std::uint32_t file;
        journal::IoMode mode;
    };
    struct Exchange {
        bool sends;
    };
    union {
        Exchange exchange;
        Collective collective;
        FileAccess access;
    };
};

inline constinit std::uint64_t next_request_id = 1;

// The first of `count` new request numbers.
[[gnu::always_inline]] inline std::uint64_t new_request_id(std::uint64_t count = 1) {
    if (threads_are_concurrent) [[unlikely]]
        return std::atomic_ref(next_request_id).fetch_add(count);
    return (next_request_id += count) - count;
}

// Handles are not unique: libraries give the same one to all sends that complete at once. So each
// bucket is a queue, and the address of the program's variable picks among equal handles.
class RequestTable {
public:
    // A request that is not in the table yet; only its handle is set. Null if there is no memory.
    [[gnu::always_inline]] Request* make(std::uintptr_t handle) {
        const Locked bucket(*this, handle);
        Request* request = bucket->spare;
        if (request != nullptr) [[likely]] {
            bucket->spare = request->next;
        } else if ((request = allocate()) == nullptr) {
            return nullptr;
        }
        request->handle = handle;
        return request;
    }

    [[gnu::always_inline]] void add(Request& request) {
        const Locked bucket(*this, request.handle);
        request.next = nullptr;
        (bucket->first == nullptr ? bucket->first : bucket->last->next) = &request;
        bucket->last = &request;
    }

    // Takes a request out of the table. It must then be put back or released.
    [[gnu::always_inline]] Request* take(std::uintptr_t handle, const void* variable) {
        const Locked bucket(*this, handle);
        Request* first = bucket->first;
        if (first == nullptr) return nullptr;
        if (first->handle != handle || (first->next != nullptr && first->variable != variable))
            [[unlikely]]
            return take_from_queue(*bucket, handle, variable);
        bucket->first = first->next;
        return first;
    }

    // Leaves it in the table, and so is only for when threads are not concurrent.
    [[gnu::always_inline]] const Request* peek(std::uintptr_t handle) const {
        const Request* request = buckets_[preload::spread(handle, bits)].first;
        while (request != nullptr && request->handle != handle) request = request->next;
        return request;
    }

    // False if the table does not have it. Safe beside other threads.
    [[gnu::always_inline]] bool may_have(std::uintptr_t handle) {
        return std::atomic_ref(buckets_[preload::spread(handle, bits)].first)
                   .load(std::memory_order_relaxed) != nullptr;
    }

    void put_back(Request& request) {
        const Locked bucket(*this, request.handle);
        if (bucket->first == nullptr) bucket->last = &request;
        request.next = bucket->first;
        bucket->first = &request;
    }

    [[gnu::always_inline]] void release(Request& request) {
        const Locked bucket(*this, request.handle);
        request.next = bucket->spare;
        bucket->spare = &request;
    }

private:
    static constexpr unsigned bits = 12;

    struct Bucket {
        Request* first = nullptr;
        Request* last = nullptr;  // if there is a first
        Request* spare = nullptr;
        std::atomic<bool> lock{false};
    };

    class Locked {
    public:
        [[gnu::always_inline]] Locked(RequestTable& table, std::uintptr_t handle)
            : bucket_(table.buckets_[preload::spread(handle, bits)]) {
            if (threads_are_concurrent) [[unlikely]]
                acquire(bucket_.lock);
        }
        ~Locked() { bucket_.lock.store(false, std::memory_order_release); }
        Locked(const Locked&) = delete;
        Locked& operator=(const Locked&) = delete;
        Bucket* operator->() const { return &bucket_; }
        Bucket& operator*() const { return bucket_; }

    private:
        Bucket& bucket_;
    };

    static void acquire(std::atomic<bool>& lock);
    static Request* allocate();
    static Request* take_from_queue(Bucket& bucket, std::uintptr_t handle, const void* variable);

    std::array<Bucket, std::size_t{1} << bits> buckets_{};
};

inline constinit RequestTable requests;
// Messages that a matched probe has found and no receive has taken yet.
inline constinit RequestTable probed_messages;

// Memory for the arrays of one Wait or Test call. Each thread keeps its largest block.
void* borrow_scratch(std::size_t& size);
void return_scratch(void* block, std::size_t size);

}  // namespace trace_run::mpi

#pragma GCC visibility pop
