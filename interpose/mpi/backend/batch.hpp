// The requests that one Wait or Test call is given.
#pragma once

#include "interpose/mpi/backend/request_life.hpp"

namespace trace_run::mpi::TRACE_RUN_BACKEND {

// An array that is on the stack when it is short.
template <class Item>
class Scratch {
public:
    explicit Scratch(std::size_t count) : size_(count * sizeof(Item)) {
        if (count > few_.size()) items_ = static_cast<Item*>(borrow_scratch(size_));
    }
    ~Scratch() {
        if (items_ != few_.data() && items_ != nullptr) return_scratch(items_, size_);
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    // Null if there is no memory.
    [[nodiscard]] Item* data() { return items_; }
    [[nodiscard]] bool has_memory() const { return items_ != nullptr; }
    Item& operator[](std::size_t index) { return items_[index]; }

private:
    std::array<Item, 8> few_;
    Item* items_ = few_.data();
    std::size_t size_;
};

// The same for at most one item, which can then live in registers.
template <class Item>
class Single {
public:
    explicit Single(std::size_t /*count*/) {}
    static bool has_memory() { return true; }
    Item& operator[](std::size_t /*index*/) { return item_; }

private:
    Item item_{};
};

// The call overwrites the handles, so they are kept. With concurrent threads a completed handle may
// be given out again before the call returns, so the requests are then taken out of the table
// beforehand.
template <template <class> class Storage>
class BatchIn {
public:
    BatchIn(int count, const MPI_Request* variables)
        : count_(variables != nullptr && count > 0 ? static_cast<std::size_t>(count) : 0),
          variables_(variables),
          items_(count_) {
        if (!items_.has_memory()) count_ = 0;
        if (is_concurrent_) [[unlikely]] {
            for (std::size_t i = 0; i < count_; ++i) {
                items_[i] = {variables[i], requests.take(key(variables[i]), &variables[i])};
            }
        } else {
            for (std::size_t i = 0; i < count_; ++i) items_[i].handle = variables[i];
        }
    }
    ~BatchIn() {
        if (!is_concurrent_) [[likely]]
            return;
        for (std::size_t i = count_; i-- > 0;) {
            if (Request* request = items_[i].taken) requests.put_back(*request);
        }
    }
    BatchIn(const BatchIn&) = delete;
    BatchIn& operator=(const BatchIn&) = delete;

    [[nodiscard]] std::size_t size() const { return count_; }

    void await(const Call& call) {
        for (std::size_t i = 0; i < count_ && i < 4 * journal::max_awaited; ++i) {
            const Item& item = items_[i];
            const Request* request = is_concurrent_ ? item.taken : requests.peek(key(item.handle));
            if (request == nullptr || !request->active || request->kind == Kind::nothing ||
                request->kind > Kind::collective) {
                continue;
            }
            const auto kind = request->kind == Kind::send         ? Awaited::Kind::send
                              : request->kind == Kind::collective ? Awaited::Kind::collective
                                                                  : Awaited::Kind::receive;
            call.await({kind, request->object, request->peer, request->tag});
        }
    }

    // After a failure, whether the request has ended all the same.
    [[nodiscard]] bool has_ended(int index, int code) {
        const auto i = static_cast<std::size_t>(index);
        return i < count_ && (has_received(code) || variables_[i] != items_[i].handle);
    }

    // It must then be put back or released.
    Request* take(std::size_t i) {
        Item& item = items_[i];
        return is_concurrent_ ? std::exchange(item.taken, nullptr)
                              : requests.take(key(item.handle), &variables_[i]);
    }

    void complete(Call& call, int index, const MPI_Status& status, int code) {
        const auto i = static_cast<std::size_t>(index);
        Request* request = i < count_ ? take(i) : nullptr;
        if (request == nullptr) return;
        any_active_ = any_active_ || request->active;
        end_request(call, *request, status, code);
        const bool lives_on = request->persistent && variables_[i] == items_[i].handle;
        lives_on ? requests.put_back(*request) : requests.release(*request);
    }

    // For the calls that return an array of statuses.
    void complete_in_array(Call& call, int index, const MPI_Status& status, int code) {
        const int own = code == MPI_SUCCESS ? code : status.MPI_ERROR;
        if (error_class(own) != MPI_ERR_PENDING) complete(call, index, status, own);
    }

    // A Test that completed nothing is an empty poll.
    void finish_test(const Call& call, int code) {
        if (any_active_ || code != MPI_SUCCESS) return call.finish();
        call.await_now_and_then([&](const Call& poll) { await(poll); });
        call.finish_empty_poll();
    }

private:
    struct Item {
        MPI_Request handle;
        Request* taken;
    };

    std::size_t count_;
    const MPI_Request* variables_;
    Storage<Item> items_;
    bool is_concurrent_ = threads_are_concurrent;
    bool any_active_ = false;
};

using Batch = BatchIn<Scratch>;
using BatchOfOne = BatchIn<Single>;

}  // namespace trace_run::mpi::TRACE_RUN_BACKEND
