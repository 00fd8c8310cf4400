// A base for constants that one process names and another looks up, such as the kinds of work.
#pragma once

#include <string_view>
#include <utility>

#include "support/error.hpp"

namespace trace_run::crew {

// Define each at namespace scope; it needs no entry in any list.
template <class Constant>
class Named {
public:
    Named(const Named&) = delete;
    Named& operator=(const Named&) = delete;

    [[nodiscard]] std::string_view name() const { return name_; }

    static const Constant& named(std::string_view name) {
        for (const Named* each = latest; each != nullptr; each = each->previous_) {
            if (each->name_ == name) return static_cast<const Constant&>(*each);
        }
        throw support::Error("there is no '{}' here; run the same program on all nodes", name);
    }

protected:
    explicit Named(std::string_view name) noexcept
        : name_(name), previous_(std::exchange(latest, this)) {}
    ~Named() = default;

private:
    static inline constinit const Named* latest = nullptr;

    std::string_view name_;
    const Named* previous_;
};

}  // namespace trace_run::crew
