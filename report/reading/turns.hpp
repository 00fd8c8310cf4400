// A heap of those who wait for their turn, the earliest on top.
#pragma once

#include <span>

#include "report/reading/definitions.hpp"

namespace trace_run::report {

struct Turn {
    Time time = 0;
    Index order = 0;  // decides between equal times
    Index whose = none;

    bool operator<(const Turn& other) const {
        return time < other.time || (time == other.time && order < other.order);
    }
};

// Moves the first down to its place. A sorted list is a heap too.
inline void sink(std::span<Turn> heap) {
    if (heap.size() < 2) return;
    const Turn moved = heap.front();
    std::size_t hole = 0;
    for (std::size_t child = 1; child < heap.size(); child = 2 * hole + 1) {
        child += static_cast<std::size_t>(child + 1 < heap.size() && heap[child + 1] < heap[child]);
        if (moved < heap[child]) break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = moved;
}

}  // namespace trace_run::report
