// Objects that come and go by the million, named by their index.
#pragma once

#include <vector>

#include "report/reading/definitions.hpp"

namespace trace_run::report {

template <class Item>
class Pool {
public:
    // References to other items do not survive this.
    Index add() {
        if (free_.empty()) {
            items_.emplace_back();
            return static_cast<Index>(items_.size() - 1);
        }
        const Index index = free_.back();
        free_.pop_back();
        items_[index] = blank_;
        return index;
    }

    void remove(Index index) { free_.push_back(index); }
    Item& operator[](Index index) { return items_[index]; }
    [[nodiscard]] std::size_t size() const { return items_.size() - free_.size(); }

private:
    Item blank_{};  // copying it is cheaper than the string instruction that clearing becomes
    std::vector<Item> items_;
    std::vector<Index> free_;
};

}  // namespace trace_run::report
