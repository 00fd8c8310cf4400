// An analysis in two halves, so that threads and MPI processes can share it. A Scanner is a visitor
// that runs beside the event files, on some of the traced processes. What it puts in its outbox
// reaches a Collector, of which there is one. The order of arrival depends on the trace alone.
#pragma once

#include <cstring>
#include <memory>

#include "crew/named.hpp"
#include "report/reading/view.hpp"
#include "support/packing.hpp"

namespace trace_run::report {

// It travels as it lies in memory.
template <class Item>
concept Plain = std::is_trivially_copyable_v<Item> && alignof(Item) <= 8;

template <Plain Item>
inline constexpr std::size_t room_for = (sizeof(Item) + 7) / 8 * 8;

class Outbox {
public:
    template <Plain Item>
    [[gnu::always_inline]] void put(const Item& item) {
        if (size_ + room_for < Item >> bytes_.size()) bytes_.resize(2 * (size_ + room_for<Item>));
        new (bytes_.data() + size_) Item(item);
        size_ += room_for<Item>;
    }

    // The entries of a FlatMap; see Inbox::take_entries.
    void put_entries(const auto& map) {
        put(map.size());
        for (const auto& [key, value] : map) {
            put(key);
            put(value);
        }
    }

    // Empties it. Valid until the next put().
    std::span<const std::byte> take() { return {bytes_.data(), std::exchange(size_, 0)}; }

private:
    support::Bytes bytes_;
    std::size_t size_ = 0;
};

// Each scanner numbers call paths in its own way. This leads from its numbers to the trace's.
class PathTranslation {
public:
    void add(const CallPath& path) {
        own_.push_back(path);
        translated_.push_back(none);
    }

    Index translate(Index path, CallPaths& paths) {
        return translated_[path] != none ? translated_[path] : learn(path, paths);
    }

private:
    Index learn(Index path, CallPaths& paths);

    std::vector<CallPath> own_{1};
    std::vector<Index> translated_{CallPaths::root};
};

class Inbox {
public:
    Inbox(std::span<const std::byte> bytes, PathTranslation& translation, CallPaths& paths)
        : rest_(bytes), translation_(translation), paths_(paths) {}

    [[nodiscard]] bool empty() const { return rest_.empty(); }

    template <Plain Item>
    [[nodiscard]] const Item& peek() const {
        return *reinterpret_cast<const Item*>(rest_.data());
    }

    template <Plain Item>
    const Item& take() {
        const Item& item = peek<Item>();
        rest_ = rest_.subspan(room_for<Item>);
        return item;
    }

    template <Plain Key, Plain Value>
    void take_entries(auto use) {
        for (auto count = take<std::size_t>(); count != 0; --count) {
            const Key& key = take<Key>();
            use(key, take<Value>());
        }
    }

    // The trace's number for one of the scanner's call paths.
    Index path(Index scanners) { return translation_.translate(scanners, paths_); }

private:
    std::span<const std::byte> rest_;
    PathTranslation& translation_;
    CallPaths& paths_;
};

// What it sends about a process must not depend on which other processes it has seen.
class Scanner : public Visitor {
public:
    // After the end of the process's last lane.
    virtual void finish(Index /*process*/) {}

    Outbox outbox;
};

// A kind of Scanner.
class Scan final : public crew::Named<Scan> {
public:
    template <class Made>
    Scan(std::string_view name, std::type_identity<Made> /*scanner*/) noexcept
        : Named(name), make_([](TraceView& trace) -> std::unique_ptr<Scanner> {
              return std::make_unique<Made>(trace);
          }) {}

    std::unique_ptr<Scanner> make(TraceView& trace) const { return make_(trace); }

private:
    std::unique_ptr<Scanner> (*make_)(TraceView&);
};

class Collector {
public:
    virtual ~Collector() = default;

    [[nodiscard]] virtual const Scan& scan() const = 0;
    // Takes out all that a scanner has put at one of its calls. It is called until none is left.
    virtual void collect(Inbox& inbox) = 0;
};

}  // namespace trace_run::report
