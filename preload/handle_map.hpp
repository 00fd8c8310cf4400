// Finds what the tracer knows of an object, such as a communicator, by the program's handle for it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "preload/exclusive.hpp"
#include "preload/gate.hpp"
#include "preload/pages.hpp"

namespace trace_run::preload {

// Finding and erasing take no lock. Nodes are reused but never freed or unlinked, so memory follows
// the most objects that were alive at once. A handle is never 0.
template <class Value>
class HandleMap {
public:
    [[gnu::always_inline]] Value* find(std::uintptr_t handle) {
        Node* node = handle != 0 ? find_node(handle, handle) : nullptr;
        return node != nullptr ? &node->value : nullptr;
    }

    // Replaces the value if the handle has one. Null if there is no memory.
    Value* insert(const Exclusive& /*section*/, std::uintptr_t handle, const Value& value) {
        Node* node = find_node(handle, handle);
        if (node == nullptr) node = find_node(handle, 0);
        if (node == nullptr) {
            node = arena_.take();
            if (node == nullptr) return nullptr;
            std::atomic<Node*>& bucket = buckets_[spread(handle, bits)];
            node->next = bucket;
            bucket = node;
        }
        node->value = value;
        node->handle.store(handle, std::memory_order_release);
        return &node->value;
    }

    void erase(std::uintptr_t handle) {
        if (Node* node = find_node(handle, handle)) node->handle = 0;
    }

    template <class Visit>
    void for_each(Visit visit) {
        for (std::atomic<Node*>& bucket : buckets_) {
            for (Node* node = bucket; node != nullptr; node = node->next) {
                if (node->handle != 0) visit(node->value);
            }
        }
    }

private:
    static constexpr unsigned bits = 10;

    struct Node {
        std::atomic<std::uintptr_t> handle;
        Node* next;
        Value value;
    };

    [[gnu::always_inline]] Node* find_node(std::uintptr_t bucket_of, std::uintptr_t handle) {
        Node* node = buckets_[spread(bucket_of, bits)].load(std::memory_order_acquire);
        while (is_usual(node != nullptr) &&
               !is_usual(node->handle.load(std::memory_order_acquire) == handle)) {
            node = node->next;
        }
        return node;
    }

    std::array<std::atomic<Node*>, std::size_t{1} << bits> buckets_{};
    Arena<Node> arena_;
};

}  // namespace trace_run::preload
