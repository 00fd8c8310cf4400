#include "interpose/regions/names.hpp"

#include "journal/text.hpp"
#include "preload/address_table.hpp"
#include "preload/exclusive.hpp"
#include "preload/process.hpp"

namespace trace_run::regions {
namespace {

constexpr std::string_view other_names = "(other names)";
constexpr std::size_t longest_file = 4096;

constinit preload::AddressTable<const NamedFunction*> known;  // by a hash of all the arguments
constinit preload::Arena<NamedFunction> functions;
constinit std::atomic<std::uint32_t> count{0};

// With a zero after it. Empty, and null, if there is no memory.
std::string_view keep_text(const preload::Exclusive& /*section*/, std::string_view text) {
    constexpr std::size_t block_size = 65536;
    static constinit std::span<char> room;
    if (room.size() <= text.size()) {
        char* block = preload::map_array<char>(block_size);
        if (block == nullptr) return {};
        room = {block, block_size};
    }
    const std::string_view copy(room.data(), text.size());
    std::copy(text.begin(), text.end(), room.begin());
    room = room.subspan(text.size() + 1);
    return copy;
}

const NamedFunction* find(std::uint64_t key) {
    const NamedFunction** entry = known.find(key);
    return entry != nullptr ? std::atomic_ref(*entry).load(std::memory_order_acquire) : nullptr;
}

}  // namespace

const NamedFunction* named(journal::Api api, journal::Role role, std::string_view name,
                           std::string_view file, std::uint32_t line) {
    name = journal::take_front(name, longest_name);
    file = journal::take_front(file, longest_file);
    const std::uint64_t seed =
        journal::hash_text(file) + (std::uint64_t{line} << 8) + static_cast<std::uint64_t>(role);
    const std::uint64_t key = journal::hash_text(name, preload::spread(seed, 63)) | 1;
    if (const NamedFunction* function = find(key)) return function;
    if (count >= most_names && name != other_names) return named(api, role, other_names);

    const preload::Exclusive section;
    if (const NamedFunction* function = find(key)) return function;
    NamedFunction* function = functions.take();
    name = keep_text(section, name);
    const NamedFunction** entry =
        function != nullptr && name.data() != nullptr ? known.add(key, nullptr) : nullptr;
    if (entry == nullptr) return nullptr;
    *function = {{name.data(), api, role}, name.size(), keep_text(section, file), line};
    std::atomic_ref(*entry).store(function, std::memory_order_release);
    if (++count == most_names) {
        preload::leave_note(
            "regions and counters had more than 100,000 names; the later ones are shown as (other "
            "names)");
    }
    return function;
}

}  // namespace trace_run::regions
