// Numbers distinct values from 0, in the order in which they first come.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace trace_run::output {

template <class Value>
class Interner {
public:
    Interner() = default;
    // A copy would point into the original.
    Interner(const Interner&) = delete;
    Interner& operator=(const Interner&) = delete;

    std::uint32_t operator()(const Value& value) {
        const auto [place, is_new] = numbers_.try_emplace(value, size());
        if (is_new) values_.push_back(&place->first);
        return place->second;
    }

    // Calls `define` with the value's number if the value is new.
    std::uint32_t once(const Value& value, const auto& define) {
        const std::uint32_t count = size();
        const std::uint32_t number = (*this)(value);
        if (number == count) define(number);
        return number;
    }

    const Value& operator[](std::uint32_t number) const { return *values_[number]; }
    [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(values_.size()); }

    [[nodiscard]] std::vector<Value> list() const {
        std::vector<Value> values;
        values.reserve(values_.size());
        for (const Value* value : values_) values.push_back(*value);
        return values;
    }

private:
    std::map<Value, std::uint32_t> numbers_;
    std::vector<const Value*> values_;
};

template <class Item>
std::uint32_t next_index(const std::vector<Item>& items) {
    return static_cast<std::uint32_t>(items.size());
}

}  // namespace trace_run::output
