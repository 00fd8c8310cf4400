#include "journal/settings.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "journal/text.hpp"

namespace trace_run::journal {
namespace {

using Words = std::span<const std::string_view>;

constexpr std::array<std::string_view, 3> mode_names{"trace", "profile", "off"};
constexpr std::array<std::string_view, 2> clock_names{"auto", "monotonic"};
constexpr std::array<std::string_view, 3> timer_names{"auto", "posix", "perf"};
// In the order of Api, then the two words for whole sets.
constexpr std::array<std::string_view, 14> api_names{
    "mpi",  "pthread", "malloc",  "io",        "osrt",         "sample", "cuda",
    "nvtx", "openmp",  "regions", "functions", "python-calls", "all",    "none"};
constexpr std::array<std::string_view, 8> switch_names{"1", "true",  "yes", "on",
                                                       "0", "false", "no",  "off"};
constexpr std::uint32_t max_sample_rate_hz = 100'000;
constexpr std::uint64_t max_long_call_ns = 500'000'000;

struct Unit {
    std::string_view name;
    std::uint64_t factor;
};

bool same_ignoring_case(std::string_view a, std::string_view b) {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
    return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                      [&](char x, char y) { return lower(x) == lower(y); });
}

// The position of `word`, or the size of `words`.
std::size_t position(Words words, std::string_view word) {
    std::size_t index = 0;
    while (index < words.size() && !same_ignoring_case(words[index], trimmed(word))) ++index;
    return index;
}

template <class Enum>
bool parse_choice(Words words, std::string_view text, Enum& value) {
    const std::size_t index = position(words, text);
    if (index < words.size()) value = static_cast<Enum>(index);
    return index < words.size();
}

template <bool Settings::*Field>
bool apply_switch(Settings& settings, std::string_view text) {
    const std::size_t index = position(switch_names, text);
    if (index < switch_names.size()) settings.*Field = index < switch_names.size() / 2;
    return index < switch_names.size();
}

template <std::string_view Settings::*Field>
bool apply_path(Settings& settings, std::string_view text) {
    settings.*Field = text;
    return !text.empty();
}

bool apply_apis(Settings& settings, std::string_view list) {
    ApiSet chosen = trimmed(list).starts_with('-') ? all_apis : 0;
    do {
        std::string_view word = trimmed(take_until(list, ','));
        const bool subtract = word.starts_with('-');
        if (subtract) word.remove_prefix(1);
        const std::size_t index = position(api_names, word);
        if (index == api_names.size()) return false;
        const ApiSet named =
            api_names[index] == "all" ? all_apis : (ApiSet{1} << index) & known_apis;
        chosen = subtract ? chosen & ~named : chosen | named;
    } while (!list.empty());
    settings.apis = chosen;
    return true;
}

bool apply_sample_rate(Settings& settings, std::string_view text) {
    std::uint64_t rate = 0;
    if (!parse_number(trimmed(text), rate) || rate == 0 || rate > max_sample_rate_hz) return false;
    settings.sample_rate_hz = static_cast<std::uint32_t>(rate);
    return true;
}

bool parse_scaled(std::string_view text, std::span<const Unit> units, std::uint64_t& result) {
    text = trimmed(text);
    std::string_view fraction = take_front(text, text.find_first_not_of("0123456789."));
    const std::string_view whole = take_until(fraction, '.');
    constexpr std::size_t max_fraction_digits = 18;
    std::uint64_t integer = 0;
    std::uint64_t numerator = 0;
    if ((whole.empty() && fraction.empty()) || fraction.size() > max_fraction_digits ||
        (!whole.empty() && !parse_number(whole, integer)) ||
        (!fraction.empty() && !parse_number(fraction, numerator))) {
        return false;
    }
    double denominator = 1;
    for (std::size_t digit = 0; digit < fraction.size(); ++digit) denominator *= 10;
    for (const Unit& unit : units) {
        if (!same_ignoring_case(unit.name, trimmed(text))) continue;
        // Half the range, so that a delay, a duration and a wall-clock time can be added.
        if (integer >= std::numeric_limits<std::int64_t>::max() / 2 / unit.factor) return false;
        const double part = static_cast<double>(numerator) * static_cast<double>(unit.factor);
        result = integer * unit.factor + static_cast<std::uint64_t>(part / denominator);
        return true;
    }
    return false;
}

// Calls `visit(first, last)` for each item of a rank list; false if the list is malformed.
template <class Visit>
bool for_each_range(std::string_view list, Visit visit) {
    do {
        std::string_view item = take_until(list, ',');
        const bool is_range = item.find('-') != std::string_view::npos;
        std::uint64_t first = 0;
        if (!parse_number(trimmed(take_until(item, '-')), first)) return false;
        std::uint64_t last = first;
        if (is_range && !parse_number(trimmed(item), last)) return false;
        if (last < first || last > std::numeric_limits<std::int32_t>::max()) return false;
        visit(first, last);
    } while (!list.empty());
    return true;
}

constexpr std::string_view a_switch = "1 or 0, true or false, yes or no, on or off";
constexpr std::string_view a_time = "a time such as 30, 1.5s, 200ms or 10m";

// clang-format off
constexpr std::array table{
    Option{'o', "output", "TRACE_RUN_OUTPUT", "DIR", "",
           "Write the result to DIR", "trace-YYYYMMDD_HHMM_XXXXXXXX",
           "a folder", {}, apply_path<&Settings::output>},
    Option{'f', "force-overwrite", "TRACE_RUN_FORCE_OVERWRITE", "", "1",
           "Replace an earlier result in DIR; other files are never removed", "",
           a_switch, switch_names, apply_switch<&Settings::force_overwrite>},
    Option{0, "mode", "TRACE_RUN_MODE", "MODE", "",
           "trace: events and totals; profile: totals alone; off: run untouched", "trace",
           "trace, profile or off", mode_names,
           [](Settings& s, std::string_view v) { return parse_choice(mode_names, v, s.mode); }},
    Option{'t', "trace", "TRACE_RUN_TRACE", "LIST", "",
           "What to record; a leading minus subtracts, as in all,-malloc",
           "all, which is all but python-calls",
           "a list of mpi, pthread, malloc, io, osrt, sample, cuda, nvtx, openmp, regions, "
           "functions, python-calls, all and none",
           api_names, apply_apis},
    Option{0, "every-call", "TRACE_RUN_EVERY_CALL", "", "1",
           "Record short calls as events too, instead of folding them into the totals", "",
           a_switch, switch_names, apply_switch<&Settings::every_call>},
    Option{0, "ranks", "TRACE_RUN_RANKS", "LIST", "",
           "Record events for these ranks only, and totals for all", "all ranks",
           "a list of ranks such as 0,4-7", {},
           [](Settings& s, std::string_view v) { s.ranks = v; return is_rank_list(v); }},
    Option{0, "sample-rate", "TRACE_RUN_SAMPLE_RATE", "HZ", "",
           "Stack samples per second of a thread's CPU time", "250",
           "a whole number from 1 to 100000", {}, apply_sample_rate},
    Option{0, "sample-timer", "TRACE_RUN_SAMPLE_TIMER", "TIMER", "",
           "posix: CPU-time timers; perf: perf_event; auto: perf above the kernel's tick", "auto",
           "auto, posix or perf", timer_names,
           [](Settings& s, std::string_view v) {
               return parse_choice(timer_names, v, s.sample_timer); }},
    Option{0, "long-call", "TRACE_RUN_LONG_CALL", "T", "",
           "Capture the call path of every call that lasts T or longer", "100us",
           "a time from 1us to 500ms", {},
           [](Settings& s, std::string_view v) {
               return parse_duration(v, s.long_call_ns) && s.long_call_ns >= 1000 &&
                      s.long_call_ns <= max_long_call_ns; }},
    Option{0, "filter", "TRACE_RUN_FILTER", "FILE", "",
           "Keep what this Score-P filter file excludes in the totals alone", "",
           "a file", {}, apply_path<&Settings::filter>},
    Option{0, "start-paused", "TRACE_RUN_START_PAUSED", "", "1",
           "Record nothing until the program resumes, as with MPI_Pcontrol(1)", "",
           a_switch, switch_names, apply_switch<&Settings::start_paused>},
    Option{0, "delay", "TRACE_RUN_DELAY", "T", "",
           "Start recording events after T; totals cover the whole run", "0",
           a_time, {},
           [](Settings& s, std::string_view v) { return parse_duration(v, s.delay_ns); }},
    Option{0, "duration", "TRACE_RUN_DURATION", "T", "",
           "Stop recording events after T more; the program runs on", "to the end",
           a_time, {},
           [](Settings& s, std::string_view v) {
               return parse_duration(v, s.duration_ns) && s.duration_ns != 0; }},
    Option{0, "max-size", "TRACE_RUN_MAX_SIZE", "BYTES", "",
           "Stop events when the trace reaches about this size; totals go on",
           "before the disk fills",
           "a size such as 500M or 20G", {},
           [](Settings& s, std::string_view v) {
               return parse_size(v, s.max_bytes) && s.max_bytes != 0; }},
    Option{0, "scratch", "TRACE_RUN_SCRATCH", "DIR", "",
           "Keep the live files in this node-local folder",
           "/dev/shm if the result is on a network file system",
           "a folder", {}, apply_path<&Settings::scratch>},
    Option{0, "clock", "TRACE_RUN_CLOCK", "CLOCK", "",
           "auto: the cycle counter where the kernel trusts it; monotonic: clock_gettime", "auto",
           "auto or monotonic", clock_names,
           [](Settings& s, std::string_view v) { return parse_choice(clock_names, v, s.clock); }},
    Option{0, "no-merge", "TRACE_RUN_MERGE", "", "0",
           "Leave the merge to a later trace-merge DIR", "",
           a_switch, switch_names, apply_switch<&Settings::merge>},
    Option{0, "stats", "TRACE_RUN_STATS", "", "1",
           "Print the summary and the main tables of trace-report at the end", "",
           a_switch, switch_names, apply_switch<&Settings::stats>},
    Option{'q', "quiet", "TRACE_RUN_QUIET", "", "1",
           "Print nothing but warnings and errors", "",
           a_switch, switch_names, apply_switch<&Settings::quiet>},
};
// clang-format on

}  // namespace

std::string_view name_of(Api api) {
    return api <= Api::python_calls ? api_names[static_cast<std::size_t>(api)] : "unknown";
}

std::span<const Option> options() { return table; }

const char* find_variable(char* const* environment, std::string_view name) {
    for (; environment != nullptr && *environment != nullptr; ++environment) {
        const char* entry = *environment;
        if (std::strncmp(entry, name.data(), name.size()) == 0 && entry[name.size()] == '=') {
            return entry + name.size() + 1;
        }
    }
    return nullptr;
}

const Option* read_variables(Settings& settings, char* const* environment) {
    for (const Option& option : table) {
        const char* value = find_variable(environment, option.variable);
        if (value != nullptr && *value != '\0' && !option.apply(settings, value)) return &option;
    }
    return nullptr;
}

bool is_rank_list(std::string_view list) {
    return for_each_range(list, [](std::uint64_t, std::uint64_t) {});
}

bool rank_listed(std::string_view list, std::uint32_t rank) {
    bool found = list.empty();
    for_each_range(list, [&](std::uint64_t first, std::uint64_t last) {
        found = found || (first <= rank && rank <= last);
    });
    return found;
}

bool parse_duration(std::string_view text, std::uint64_t& nanoseconds) {
    constexpr std::uint64_t second = 1'000'000'000;
    static constexpr std::array<Unit, 8> units{{{"", second},
                                                {"ns", 1},
                                                {"us", 1000},
                                                {"ms", second / 1000},
                                                {"s", second},
                                                {"m", 60 * second},
                                                {"min", 60 * second},
                                                {"h", 3600 * second}}};
    return parse_scaled(text, units, nanoseconds);
}

bool parse_size(std::string_view text, std::uint64_t& bytes) {
    constexpr std::uint64_t k = 1024;
    static constexpr std::array<Unit, 14> units{{{"", 1},
                                                 {"B", 1},
                                                 {"K", k},
                                                 {"KB", k},
                                                 {"KiB", k},
                                                 {"M", k * k},
                                                 {"MB", k * k},
                                                 {"MiB", k * k},
                                                 {"G", k * k * k},
                                                 {"GB", k * k * k},
                                                 {"GiB", k * k * k},
                                                 {"T", k * k * k * k},
                                                 {"TB", k * k * k * k},
                                                 {"TiB", k * k * k * k}}};
    return parse_scaled(text, units, bytes);
}

}  // namespace trace_run::journal
