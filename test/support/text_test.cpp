#include <array>
#include <random>

#include "support/bare_name.hpp"
#include "support/nearest.hpp"
#include "support/shell.hpp"
#include "support/terminal.hpp"
#include "support/units.hpp"
#include "test/catch.hpp"

using namespace trace_run::support;

TEST_CASE("durations have three digits, and rounding carries into the next unit") {
    CHECK(human_duration(0) == "0 ns");
    CHECK(human_duration(999) == "999 ns");
    CHECK(human_duration(1'250'000) == "1.25 ms");
    CHECK(human_duration(9'996) == "10.0 us");
    CHECK(human_duration(999'600) == "1.00 ms");
    CHECK(human_duration(125'000'000'000) == "2 min 05 s");
    CHECK(human_duration(3'599'700'000'000) == "1 h 00 min");
    CHECK(human_duration(UINT64_MAX) == "5124095 h 35 min");
}

TEST_CASE("sizes are in powers of 1024, and counts are grouped") {
    CHECK(human_bytes(1023) == "1023 B");
    CHECK(human_bytes(1536) == "1.50 KiB");
    CHECK(human_bytes((1 << 20) - 1) == "1.00 MiB");
    CHECK(human_bytes(UINT64_MAX) == "16.0 EiB");
    CHECK(human_count(999) == "999");
    CHECK(human_count(1'234'567) == "1,234,567");
    CHECK(counted(1, "rank") == "1 rank");
    CHECK(counted(2048, "process", "processes") == "2,048 processes");
}

TEST_CASE("a terminal is shown no control character and no broken UTF-8") {
    CHECK(printable("a\n\033[2Jb") == "a\\n\\x1b[2Jb");
    CHECK(printable("größe 日本") == "größe 日本");
    CHECK(printable("\xff\xc0\xaf\xed\xa0\x80\xe6") == "\\xff\\xc0\\xaf\\xed\\xa0\\x80\\xe6");
    CHECK(printable("\xc2\x9b") == "\\xc2\\x9b");
    CHECK(shortened("/a/long/path/file.c", 12) == "/a/l...ile.c");
}

TEST_CASE("any bytes become printable text that can be cut to any width") {
    std::mt19937 random(1);
    const std::array<std::string, 7> pieces{
        "a", "\n", "\xe6", "\x97", "é", "日", "\xf0\x9f\x99\x82"};
    for (int round = 0; round < 500; ++round) {
        std::string bytes;
        while (random() % 16 != 0) bytes += pieces.at(random() % pieces.size());
        const std::size_t width = random() % 30;
        const std::string cut = shortened(printable(bytes), width);
        REQUIRE(printable(cut) == cut);
        REQUIRE(display_width(cut) <= width);
    }
}

TEST_CASE("a command is quoted only where a shell needs it") {
    const std::vector<std::string> words{"a=b", "-n=8", "", "it's", "$HOME *", "x\n\033'"};
    CHECK(shell_command(words) == R"('a=b' -n=8 '' 'it'\''s' '$HOME *' $'x\n\033\'')");
}

TEST_CASE("only a near word is suggested") {
    constexpr std::array<std::string_view, 4> words{"profile", "force-overwrite", "mpi", "io"};
    CHECK(nearest("porfile", words) == "profile");
    CHECK(nearest("force", words) == "force-overwrite");
    CHECK(nearest("MIP", words) == "mpi");
    CHECK_FALSE(nearest("banana", words));
    CHECK_FALSE(nearest("", words));
    CHECK(did_you_mean("profil", words, "--") == " (did you mean --profile?)");
}

TEST_CASE("a bare name has no result, parameters or template arguments") {
    CHECK(bare_name("LAMMPS_NS::PairLJCut::compute(int, int)") == "LAMMPS_NS::PairLJCut::compute");
    CHECK(bare_name("std::pair<int, int> ns::Grid<3>::at<void (*)(int)>(int) const &") ==
          "ns::Grid::at");
    CHECK(bare_name("(anonymous namespace)::relax[abi:cxx11](double*) [clone .cold]") == "relax");
    CHECK(bare_name("A::f() const::{lambda(int)#1}::operator()(int) const") ==
          "A::f::{lambda#1}::operator()");
    CHECK(bare_name("bool operator<(A const&, A const&)") == "operator<");
    CHECK(bare_name("operator new(unsigned long)") == "operator new");
    for (const char* other :
         {"MPI_Send", "(computation)", "!$omp for @a.c:3", "step (2)", "Grid.<lambda>", ""})
        CHECK(bare_name(other) == other);
}
