// Records as bytes. A record is a tag, its position in a list of record types, and then its fields.
//
// A number takes one to nine bytes. The trailing zero bits of its first byte count the bytes that
// follow, so neither side loops over them. Text is its length and its bytes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include "journal/fields.hpp"

namespace trace_run::journal {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::size_t max_number_size = 9;

// Always stores eight or nine bytes; returns the end of those that count.
[[gnu::always_inline]] inline std::byte* put_number(std::byte* out, std::uint64_t value) {
    if (value >> 56 != 0) [[unlikely]] {
        *out = std::byte{0};
        std::memcpy(out + 1, &value, sizeof value);
        return out + max_number_size;
    }
    // Multiplying by 37/256 divides by seven for all that fit here.
    const unsigned extra = static_cast<unsigned>(63 ^ __builtin_clzll(value | 1)) * 37 >> 8;
    const std::uint64_t word = (2 * value + 1) << extra;
    std::memcpy(out, &word, sizeof word);
    return out + extra + 1;
}

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

// For numbers that are seldom large: a predicted branch is cheaper than put_number's arithmetic.
[[gnu::always_inline]] inline std::byte* put_small_number(std::byte* out, std::uint64_t value) {
    if (value >= 0x80) [[unlikely]]
        return put_number(out, value);
    *out = static_cast<std::byte>(2 * value + 1);
    return out + 1;
}

template <Number T>
[[gnu::always_inline]] inline std::byte* put(std::byte* out, T value) {
    if constexpr (sizeof(T) < sizeof(std::uint64_t)) {
        return put_small_number(out, static_cast<std::uint64_t>(value));
    } else {
        return put_number(out, static_cast<std::uint64_t>(value));
    }
}

inline std::byte* put(std::byte* out, std::string_view text) {
    out = put_number(out, text.size());
    if (!text.empty()) std::memcpy(out, text.data(), text.size());
    return out + text.size();
}

template <class Record, class... Records>
constexpr std::size_t position_in(const std::variant<Records...>* /*list*/) {
    static_assert((std::is_same_v<Record, Records> || ...), "the record is not in this list");
    std::size_t position = 0;
    (void)((std::is_same_v<Record, Records> || (++position, false)) || ...);
    return position;
}

// The room that put_record needs.
template <class Record>
constexpr std::size_t room_for(const Record& record) {
    std::size_t size = 1 + field_count<Record> * max_number_size;
    const auto add_text = [&]<class Field>(const Field& field) {
        if constexpr (!Number<Field>) size += field.size();
    };
    with_fields(record, [&](const auto&... fields) { (add_text(fields), ...); });
    return size;
}

template <class List, class Record>
[[gnu::always_inline]] inline std::byte* put_record(std::byte* out, const Record& record) {
    *out++ = static_cast<std::byte>(position_in<Record>(static_cast<const List*>(nullptr)));
    with_fields(
        record, [&](const auto&... fields)
                    __attribute__((always_inline)) { ((out = put(out, fields)), ...); });
    return out;
}

inline constexpr std::uint64_t short_number_limit = 1 << 14;

// A record whose fields are all below that limit, in one store. Each takes two bytes, though one
// might do: finding that out would cost more than writing the byte to disk.
template <class List, class Record, class... Fields>
[[gnu::always_inline]] inline std::byte* put_short_record(std::byte* out, Fields... fields) {
    static_assert(sizeof...(Fields) == field_count<Record> && sizeof...(Fields) <= 3);
    std::uint64_t word = position_in<Record>(static_cast<const List*>(nullptr));
    unsigned shift = 8;
    ((word += (static_cast<std::uint64_t>(fields) * 4 + 2) << shift, shift += 16), ...);
    std::memcpy(out, &word, sizeof word);
    return out + shift / 8;
}

// Reads bytes of any quality: past their end it yields zeros and reports failure.
class Decoder {
public:
    Decoder() = default;
    explicit Decoder(std::span<const std::byte> bytes)
        : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

    [[nodiscard]] bool failed() const { return failed_; }
    [[nodiscard]] std::size_t remaining() const { return static_cast<std::size_t>(end_ - next_); }

    void fail() {
        failed_ = true;
        next_ = end_;
    }

    template <Number T>
    void get(T& value) {
        value = static_cast<T>(number());
    }

    // The text points into the decoder's bytes.
    void get(std::string_view& text) {
        std::uint64_t size = number();
        if (size > remaining()) {
            fail();
            size = 0;
        }
        text = {reinterpret_cast<const char*>(next_), size};
        next_ += size;
    }

    // Passes the next record of `List` to `visit`. False at the end, or if it is malformed.
    template <class List, class Visit>
    bool next_record(Visit&& visit) {
        if (next_ == end_) return false;
        const auto tag = static_cast<std::size_t>(*next_++);
        if (!dispatch<List>(tag, visit, std::make_index_sequence<std::variant_size_v<List>>{})) {
            fail();
        }
        return !failed_;
    }

private:
    // At least max_number_size bytes must be readable.
    [[gnu::always_inline]] static std::uint64_t take_number(const std::byte*& next) {
        std::uint64_t word = 0;
        std::memcpy(&word, next, sizeof word);
        // The usual sizes have branches of their own, which spare the next field the wait.
        if ((word & 1) != 0) return ++next, (word & 0xff) >> 1;
        if ((word & 2) != 0) return next += 2, (word & 0xffff) >> 2;
        const auto size = static_cast<unsigned>(std::countr_zero(word | 0x100)) + 1;
        next += size;
        if (size < max_number_size) return word << (64 - 8 * size) >> (64 - 7 * size);
        std::memcpy(&word, next - sizeof word, sizeof word);
        return word;
    }

    std::uint64_t number() {
        if (remaining() >= max_number_size) return take_number(next_);
        std::array<std::byte, max_number_size> padded{};
        std::copy(next_, end_, padded.begin());
        const std::byte* after = padded.data();
        const std::uint64_t value = take_number(after);
        if (after - padded.data() > end_ - next_) return fail(), 0;
        next_ += after - padded.data();
        return value;
    }

    template <class Record, class Visit>
    void decode(Visit& visit) {
        Record record{};
        with_fields(record, [&]<class... Fields>(Fields&... fields) {
            if constexpr ((Number<Fields> && ...)) {
                if (remaining() >= sizeof...(Fields) * max_number_size) [[likely]] {
                    const std::byte* next = next_;
                    ((fields = static_cast<Fields>(take_number(next))), ...);
                    next_ = next;
                    return;
                }
            }
            (get(fields), ...);
        });
        if (!failed_) visit(record);
    }

    template <class List, class Visit, std::size_t... Tags>
    bool dispatch(std::size_t tag, Visit& visit, std::index_sequence<Tags...> /*tags*/) {
        return ((tag == Tags && (decode<std::variant_alternative_t<Tags, List>>(visit), true)) ||
                ...);
    }

    const std::byte* next_ = nullptr;
    const std::byte* end_ = nullptr;
    bool failed_ = false;
};

}  // namespace trace_run::journal
