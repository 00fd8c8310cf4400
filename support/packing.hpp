// Values as bytes, for a file or for another process. A struct is its members in order, a list its
// length and its items, and a number is as journal/codec.hpp has it. A class ties its
// members in a static members_of().
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "journal/codec.hpp"

namespace trace_run::support {

using Bytes = std::vector<std::byte>;

namespace packing {

template <class Value>
concept List = requires(Value value) {
    value.emplace_back();
};

template <class Value>
concept Map = requires {
    typename Value::mapped_type;
};

template <class Value>
concept Optional = std::is_same_v<Value, std::optional<typename Value::value_type>>;

}  // namespace packing

template <class Value>
void pack(Bytes& out, const Value& value) {
    if constexpr (journal::Number<Value>) {
        std::array<std::byte, journal::max_number_size> bytes{};
        const std::byte* end = journal::put(bytes.data(), value);
        for (const std::byte* at = bytes.data(); at != end; ++at) out.push_back(*at);
    } else if constexpr (std::is_same_v<Value, double>) {
        pack(out, std::bit_cast<std::uint64_t>(value));
    } else if constexpr (std::is_same_v<Value, std::string>) {
        pack(out, value.size());
        const auto bytes = std::as_bytes(std::span(value));
        out.insert(out.end(), bytes.begin(), bytes.end());
    } else if constexpr (std::is_same_v<Value, std::filesystem::path>) {
        pack(out, value.native());
    } else if constexpr (packing::Optional<Value>) {
        pack(out, value.has_value());
        if (value) pack(out, *value);
    } else if constexpr (packing::Map<Value>) {
        pack(out, value.size());
        for (const auto& entry : value) {
            pack(out, entry.first);
            pack(out, entry.second);
        }
    } else if constexpr (packing::List<Value>) {
        pack(out, value.size());
        for (const auto& item : value) pack(out, item);
    } else if constexpr (requires { Value::members_of(value); }) {
        std::apply([&](const auto&... members) { (pack(out, members), ...); },
                   Value::members_of(value));
    } else {
        journal::with_fields(value, [&](const auto&... fields) { (pack(out, fields), ...); });
    }
}

// A struct with a `first_version` has one member, `value`, which earlier versions lack.
template <class Value>
void unpack(journal::Decoder& in, Value& value, std::uint32_t version) {
    const auto number = [&in] {
        std::uint64_t read = 0;
        in.get(read);
        return read;
    };
    if constexpr (journal::Number<Value>) {
        value = static_cast<Value>(number());
    } else if constexpr (std::is_same_v<Value, double>) {
        value = std::bit_cast<double>(number());
    } else if constexpr (std::is_same_v<Value, std::string> ||
                         std::is_same_v<Value, std::filesystem::path>) {
        std::string_view text;
        in.get(text);
        value = text;
    } else if constexpr (packing::Optional<Value>) {
        if (number() != 0) unpack(in, value.emplace(), version);
    } else if constexpr (packing::Map<Value>) {
        for (std::uint64_t count = number(); count != 0 && !in.failed(); --count) {
            typename Value::key_type key{};
            unpack(in, key, version);
            unpack(in, value[key], version);
        }
    } else if constexpr (packing::List<Value>) {
        for (std::uint64_t count = number(); count != 0 && !in.failed(); --count)
            unpack(in, value.emplace_back(), version);
    } else if constexpr (requires { Value::members_of(value); }) {
        std::apply([&](auto&... members) { (unpack(in, members, version), ...); },
                   Value::members_of(value));
    } else if constexpr (requires { Value::first_version; }) {
        if (version >= Value::first_version) unpack(in, value.value, version);
    } else {
        journal::with_fields(value, [&](auto&... fields) { (unpack(in, fields, version), ...); });
    }
}

template <class Value>
Bytes packed(const Value& value) {
    Bytes bytes;
    pack(bytes, value);
    return bytes;
}

// Empty unless the bytes are one such value, and no more.
template <class Value>
std::optional<Value> unpacked(std::span<const std::byte> bytes, std::uint32_t version = ~0U) {
    journal::Decoder in(bytes);
    std::optional<Value> value(std::in_place);
    unpack(in, *value, version);
    if (in.failed() || in.remaining() != 0) value.reset();
    return value;
}

}  // namespace trace_run::support
