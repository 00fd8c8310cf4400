// The settings table: every option, its variable and its help text, and the parser of their values.
// Nothing here allocates, so the injected library reads its variables with the same code.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace trace_run::journal {

enum class Mode : std::uint8_t { trace, profile, off };

// What -t selects. The values are stored in journals.
enum class Api : std::uint8_t {
    mpi,
    pthread,
    malloc,
    io,
    osrt,
    sample,
    cuda,
    nvtx,
    openmp,
    regions,    // that the program marks
    functions,  // compiled with -finstrument-functions
    python_calls,
};
using ApiSet = std::uint32_t;

constexpr ApiSet bit(Api api) { return ApiSet{1} << static_cast<unsigned>(api); }
inline constexpr ApiSet known_apis = (bit(Api::python_calls) << 1) - 1;
// What `all` stands for: the rest is too costly to leave on.
inline constexpr ApiSet all_apis = known_apis & ~bit(Api::python_calls);

std::string_view name_of(Api api);

enum class ClockChoice : std::uint8_t { automatic, monotonic };
enum class TimerChoice : std::uint8_t { automatic, posix, perf };

// Text fields point into the environment or the command line.
struct Settings {
    std::string_view output;
    bool force_overwrite = false;
    Mode mode = Mode::trace;
    ApiSet apis = all_apis;
    bool every_call = false;
    std::string_view ranks;  // empty: all
    std::uint32_t sample_rate_hz = 250;
    TimerChoice sample_timer = TimerChoice::automatic;
    std::uint64_t long_call_ns = 100'000;
    std::string_view filter;
    bool start_paused = false;
    std::uint64_t delay_ns = 0;
    std::uint64_t duration_ns = 0;  // 0: to the end
    std::uint64_t max_bytes = 0;    // 0: what the disk allows
    std::string_view scratch;
    ClockChoice clock = ClockChoice::automatic;
    bool merge = true;
    bool stats = false;
    bool quiet = false;
};

struct Option {
    char letter;  // 0 if there is no short form
    std::string_view flag;
    std::string_view variable;
    std::string_view value_name;  // empty for a switch
    std::string_view implied;     // the value that a switch gives to its variable
    std::string_view help;
    std::string_view default_text;
    std::string_view expected;                  // completes "expected ..." in an error
    std::span<const std::string_view> choices;  // the words that a value is made of, if any
    bool (*apply)(Settings& settings, std::string_view value);  // false if the value is not valid
};

std::span<const Option> options();

// Applies every variable that is set and not empty. Returns the first option whose value is not
// valid, or null.
const Option* read_variables(Settings& settings, char* const* environment);

// The value of a variable, or null.
const char* find_variable(char* const* environment, std::string_view name);

// Whether a list like "0,4-7" names the rank. An empty list names all.
bool rank_listed(std::string_view list, std::uint32_t rank);
bool is_rank_list(std::string_view list);

// "1.5", "250ms", "2m": seconds unless a unit (ns, us, ms, s, m, min, h) follows.
bool parse_duration(std::string_view text, std::uint64_t& nanoseconds);
// "4096", "500M", "1.5GiB": K, M, G and T are powers of 1024, with or without "B" or "iB".
bool parse_size(std::string_view text, std::uint64_t& bytes);

// Set by trace-run for the processes below it: the wall-clock start of the run, in nanoseconds.
// --delay counts from it, and it tells runs apart.
inline constexpr std::string_view start_variable = "TRACE_RUN_START";

}  // namespace trace_run::journal
