#include "journal/codec.hpp"

#include <random>
#include <vector>

#include "journal/definitions.hpp"
#include "test/catch.hpp"

namespace trace_run::journal {
namespace {

using Buffer = std::vector<std::byte>;

template <class List, class Record>
void append(Buffer& bytes, const Record& record) {
    const std::size_t start = bytes.size();
    bytes.resize(start + room_for(record));
    bytes.resize(static_cast<std::size_t>(put_record<List>(&bytes[start], record) - bytes.data()));
}

template <class List, std::size_t... Tags>
Buffer one_of_each(std::mt19937_64& dice, std::index_sequence<Tags...> /*tags*/) {
    const auto fill = [&]<class Field>(Field& field) {
        if constexpr (Number<Field>) {
            field = static_cast<Field>(dice() >> dice() % 64);
        } else {
            field = std::string_view("some\0text", dice() % 10);
        }
    };
    Buffer bytes;
    const auto add = [&](auto record) {
        with_fields(record, [&](auto&... fields) { (fill(fields), ...); });
        append<List>(bytes, record);
    };
    (add(std::variant_alternative_t<Tags, List>{}), ...);
    return bytes;
}

template <class List>
Buffer written_again(std::span<const std::byte> bytes) {
    Buffer again;
    Decoder decoder(bytes);
    while (decoder.next_record<List>([&](const auto& record) { append<List>(again, record); })) {
    }
    return again;
}

template <class List>
void check_records() {
    std::mt19937_64 dice(1);
    for (int round = 0; round < 50; ++round) {
        const Buffer bytes =
            one_of_each<List>(dice, std::make_index_sequence<std::variant_size_v<List>>{});
        REQUIRE(written_again<List>(bytes) == bytes);

        const Buffer front = written_again<List>(std::span(bytes).first(dice() % bytes.size()));
        REQUIRE(front.size() < bytes.size());
        REQUIRE(std::equal(front.begin(), front.end(), bytes.begin()));
    }
}

}  // namespace

TEST_CASE("a number takes a byte for each seven bits, and at most nine") {
    for (unsigned bits = 0; bits <= 64; ++bits) {
        const std::uint64_t highest = bits == 0 ? 0 : ~std::uint64_t{0} >> (64 - bits);
        for (const std::uint64_t value : {highest, highest ^ (highest >> 1)}) {
            std::array<std::byte, max_number_size> bytes{};
            const std::span used(bytes.data(), put_number(bytes.data(), value));
            REQUIRE(used.size() == std::clamp((bits + 6) / 7, 1U, 9U));
            Decoder decoder(used);
            std::uint64_t read = 0;
            decoder.get(read);
            REQUIRE((read == value && decoder.remaining() == 0 && !decoder.failed()));
        }
    }
}

TEST_CASE("records come back as they were, and a cut keeps the whole ones") {
    check_records<Event>();
    check_records<Definition>();
}

TEST_CASE("a short record reads like any other") {
    std::mt19937 dice(1);
    for (int round = 0; round < 200; ++round) {
        const auto draw = [&] { return dice() % short_number_limit >> dice() % 14; };
        const event::Call call{static_cast<std::uint32_t>(draw()), draw(), draw()};
        Buffer usual;
        append<Event>(usual, call);
        std::array<std::byte, 8> bytes{};
        const std::span used(bytes.data(), put_short_record<Event, event::Call>(
                                               bytes.data(), call.site, call.gap, call.duration));
        REQUIRE(written_again<Event>(used) == usual);
    }
}

TEST_CASE("a call has the bytes that the manual shows") {
    Buffer bytes;
    append<Event>(bytes, event::Call{3, 300, 80});
    REQUIRE(bytes == Buffer{std::byte{0x02}, std::byte{0x07}, std::byte{0xb2}, std::byte{0x04},
                            std::byte{0xa1}});
}

}  // namespace trace_run::journal
