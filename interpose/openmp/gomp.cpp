// The calls that GCC makes of OpenMP's constructs. libgomp has no interface for tools.
//
// The exports have libgomp's versions, and none of them is a default version. So only a module that
// was linked against a runtime finds them: not dlsym, nor a weak reference that probes for OpenMP.
// A call that goes to a runtime with OMPT ends in a jump, and that runtime reports it.
#include <alloca.h>

#include <cstring>

#include "interpose/openmp/hint.hpp"
#include "interpose/openmp/nest.hpp"
#include "interpose/openmp/runtimes.hpp"

namespace trace_run::openmp {
namespace {

// All arguments and results are integers or pointers, and most are only passed on.
using Word = std::uintptr_t;
using Body = void (*)(void*);

struct Entry {
    const Runtime& runtime;
    void* address;
    const void* caller;

    template <class... Arguments>
    [[gnu::always_inline]] Word operator()(Arguments... arguments) const {
        return reinterpret_cast<Word (*)(Arguments...)>(address)(arguments...);
    }
};

// A body names its construct better than the call does, which GCC gives a nearby statement's line,
// and may make a jump. This is like a return address: one past the instruction's start.
const void* address_of(Body body) { return reinterpret_cast<const char*>(body) + 1; }

// Each kind of call has `run`, for libgomp. With `hinted`, it leaves a hint for other runtimes.

// Parallel regions

void begin_share(Team& team, const void* stack) {
    const Runtime& runtime = *team.runtime;
    last_runtime = &runtime;
    const auto number = static_cast<std::uint32_t>(runtime.thread_number());
    const std::uint32_t size = number != 0 && team.expected_size != 0
                                   ? team.expected_size
                                   : static_cast<std::uint32_t>(runtime.team_size());
    if (const Recording nest; nest) {
        nest->begin_share(team, number, size, stack);
        if (team.shared_work != Construct::parallel) nest->enter(team.shared_work, team.address);
    }
}

void run_share(void* argument) {
    Team& team = *static_cast<Team*>(argument);
    expect_release();
    begin_share(team, __builtin_dwarf_cfa());
    team.body(team.data);
    record<&Nest::arrive>(team);
}

Team* fork(const Runtime& runtime, Body body, void* data, Word threads, Construct shared_work) {
    auto asked = static_cast<std::uint32_t>(threads);
    if (asked == 0) asked = static_cast<std::uint32_t>(runtime.most_threads());
    Team* team = record<&Nest::fork>(address_of(body), asked, runtime.code);
    if (team == nullptr) return nullptr;
    const bool gets_as_many = team->kept_threads == asked && runtime.adjusts_teams() == 0;
    update(team->expected_size, gets_as_many ? asked : 0);
    update(team->body, body);
    update(team->data, data);
    update(team->runtime, &runtime);
    update(team->shared_work, shared_work);
    update(team->ends_spare_threads, true);
    return team;
}

template <Construct shared_work>
struct OpensRegion {
    static constexpr Construct hinted = Construct::parallel;
    static constexpr Construct combined = shared_work;
};

template <Construct shared_work, bool has_reductions = false>
struct Parallel : OpensRegion<shared_work> {
    template <class... Rest>
    static Word run(Entry real, Body body, void* data, Word threads, Rest... rest) {
        Team* team = fork(real.runtime, body, data, threads, shared_work);
        if (team == nullptr) return real(body, data, threads, rest...);
        if constexpr (has_reductions) std::memcpy(&team->first_word, data, sizeof(Word));
        const Word result = real(run_share, team, threads, rest...);
        record<&Nest::join>(*team);
        return result;
    }
};

// Before GCC 4.9 the primary thread calls the body itself, between these two.
template <Construct shared_work>
struct ParallelStart : OpensRegion<shared_work> {
    template <class... Rest>
    static Word run(Entry real, Body body, void* data, Word threads, Rest... rest) {
        Team* team = fork(real.runtime, body, data, threads, shared_work);
        if (team == nullptr) return real(body, data, threads, rest...);
        real(run_share, team, threads, rest...);
        begin_share(*team, __builtin_dwarf_cfa());
        return 0;
    }
};

struct ParallelEnd {
    static Word run(Entry real) {
        Team* team = record<&Nest::team>();
        if (team != nullptr) record<&Nest::arrive>(*team);
        real();
        if (team != nullptr) record<&Nest::join>(*team);
        return 0;
    }
};

// On the host, libgomp runs the teams one after another.
struct Teams {
    template <class... Rest>
    static Word run(Entry real, Body body, Rest... rest) {
        record<&Nest::enter>(Construct::teams, address_of(body));
        real(body, rest...);
        record<&Nest::leave>(Construct::teams);
        return 0;
    }
};

// Worksharing and waiting

template <Construct kind>
struct Begin {
    static constexpr Construct hinted = kind;

    template <class... Arguments>
    static Word run(Entry real, Arguments... arguments) {
        record<&Nest::enter>(kind, real.caller);
        return real(arguments...);
    }
};

template <Construct kind>
struct End {
    template <class... Arguments>
    static Word run(Entry real, Arguments... arguments) {
        record<&Nest::leave>(kind);
        return real(arguments...);
    }
};

template <Construct kind>
struct Wait {
    template <class... Arguments>
    static Word run(Entry real, Arguments... arguments) {
        record<&Nest::enter>(kind, real.caller);
        const Word result = real(arguments...);
        record<&Nest::leave>(kind);
        return result;
    }
};

// An implicit one has the place of the construct that it ends.
template <Construct kind>
struct Barrier {
    static constexpr Construct hinted = kind;

    template <class... Arguments>
    static Word run(Entry real, Arguments... arguments) {
        record<&Nest::enter_barrier>(kind, kind == Construct::barrier ? real.caller : nullptr);
        const Word result = real(arguments...);
        record<&Nest::leave_barrier>();
        return result;
    }
};

struct Single {
    static Word run(Entry real) {
        const Word result = real();
        record<&Nest::begin_single>(real.caller, static_cast<std::uint8_t>(result) != 0);
        return result;
    }
};

// The threads that do not run the block wait in this call, for the data of the one that does.
struct SingleCopy {
    static Word run(Entry real) {
        record<&Nest::enter_barrier>(Construct::implicit_barrier, real.caller);
        const Word data = real();
        if (const Recording nest; nest) {
            data == 0 ? nest->withdraw(Construct::implicit_barrier) : nest->leave_barrier();
            nest->begin_single(real.caller, data == 0);
        }
        return data;
    }
};

// Locks

template <Construct kind>
struct Acquire {
    template <class... Lock>
    static Word run(Entry real, Lock... lock) {
        record<&Nest::enter>(kind, real.caller);
        real(lock...);
        // The critical sections without a name share one lock, for which the function stands.
        record<&Nest::acquire>(std::array{reinterpret_cast<void*>(lock)..., real.address}.front());
        return 0;
    }
};

template <Construct kind>
struct Unset {
    static Word run(Entry real, Word lock) {
        record<&Nest::unset>(kind, real.caller, reinterpret_cast<void*>(lock));
        return real(lock);
    }
};

template <Construct kind>
struct Test {
    static constexpr bool is_for_all_runtimes = true;

    static Word run(Entry real, Word lock) {
        hint.is_testing_lock = true;
        const Word result = real(lock);
        hint.is_testing_lock = false;
        const bool is_acquired = static_cast<int>(result) != 0;
        record<&Nest::test>(kind, real.caller, reinterpret_cast<void*>(is_acquired ? lock : 0));
        return result;
    }
};

// Tasks

using Copy = void (*)(void* to, void* from);

// Goes in front of a task's data, which libgomp copies and hands to run_task.
struct TaskHeader {
    // libgomp reads and writes the start of the data: a detached task's event, or a taskloop's
    // bounds and reductions.
    std::array<Word, 3> first_words;
    Body body;
    Copy copy;
    void* original;  // for `copy`
    TaskId id;
    std::size_t size;
    std::uint32_t offset;         // of the program's data
    std::uint32_t written_words;  // by libgomp

    [[nodiscard]] void* data() { return reinterpret_cast<std::byte*>(this) + offset; }
};

void run_task(void* argument) {
    auto& header = *static_cast<TaskHeader*>(argument);
    std::memcpy(header.data(), header.first_words.data(), header.written_words * sizeof(Word));
    record<&Nest::begin_task>(header.id, argument, nullptr, __builtin_dwarf_cfa());
    header.body(header.data());
    record<&Nest::end_task>(argument, true);
}

void copy_task(void* to, void* from) {
    TaskHeader& header = *static_cast<TaskHeader*>(to) = *static_cast<TaskHeader*>(from);
    if (header.copy != nullptr) return header.copy(header.data(), header.original);
    std::memcpy(header.data(), header.original, header.size);
}

// `call` gets the body, data, copy function, size and alignment to give libgomp.
template <class Call>
[[gnu::always_inline]] inline void with_header(TaskHeader header, Word alignment, Call call) {
    constexpr std::size_t most_bytes_on_stack = 1024;
    alignment = std::max<Word>(alignment, alignof(TaskHeader));
    header.offset = static_cast<std::uint32_t>((sizeof header + alignment - 1) & -alignment);
    const std::size_t size = header.offset + header.size;
    if (header.copy != nullptr || size + alignment > most_bytes_on_stack)
        return call(run_task, &header, copy_task, size, alignment);
    const Word room = reinterpret_cast<Word>(alloca(size + alignment));
    auto* whole = reinterpret_cast<TaskHeader*>((room + alignment - 1) & -alignment);
    *whole = header;
    if (header.size != 0) std::memcpy(whole->data(), header.original, header.size);
    call(run_task, whole, Copy{}, size, alignment);
}

// Tasks may nest as deep as the stack allows, so these stay out of the frame that lasts.
[[gnu::noinline]] void begin_undeferred(const Runtime& runtime, const void* place,
                                        const void* key) {
    const Recording nest;
    if (!nest) return;
    preload::local.thread->runtime = runtime.code;
    nest->begin_task(nest->create_task(place), key, nullptr, __builtin_dwarf_cfa());
}

[[gnu::noinline]] void end_undeferred(const void* key) { record<&Nest::end_task>(key, true); }

struct Task {
    static constexpr Construct hinted = Construct::task_creation;
    static constexpr Word has_dependences = 1U << 3;
    static constexpr Word detached = 1U << 13;

    // Such a task is all that the call does, and needs no header.
    static bool runs_at_once(Body /*body*/, void* /*data*/, Word /*copy*/, Word /*size*/,
                             Word /*alignment*/, Word is_deferred, Word flags, auto... /*rest*/) {
        return static_cast<std::uint8_t>(is_deferred) == 0 &&
               (flags & (has_dependences | detached)) == 0;
    }

    // Older compilers pass fewer of the last arguments, and say so in the flags.
    template <class... Rest>
    static Word run(Entry real, Body body, void* data, Word copy, Word size, Word alignment,
                    Word is_deferred, Word flags, Rest... rest) {
        const TaskId id = record<&Nest::create_task>(address_of(body));
        if (id == 0) return real(body, data, copy, size, alignment, is_deferred, flags, rest...);
        const std::uint32_t words = (flags & detached) != 0 && data != nullptr ? 1 : 0;
        with_header({{}, body, reinterpret_cast<Copy>(copy), data, id, size, 0, words}, alignment,
                    [&](auto... ours) { real(ours..., is_deferred, flags, rest...); });
        return 0;
    }
};

struct Taskloop {
    static constexpr Construct hinted = Construct::taskloop;

    template <class... Rest>
    static Word run(Entry real, Body body, void* data, Word copy, Word size, Word alignment,
                    Word flags, Rest... rest) {
        constexpr Word no_group = 1U << 11;
        constexpr Word has_reductions = 1U << 12;
        const void* address = address_of(body);
        if (const Recording nest; nest) {
            nest->enter(Construct::taskloop, address);
            if ((flags & no_group) == 0) nest->enter(Construct::taskgroup, address);
        }
        const Word reductions = (flags & has_reductions) != 0 ? static_cast<Word*>(data)[2] : 0;
        with_header({{0, 0, reductions},
                     body,
                     reinterpret_cast<Copy>(copy),
                     data,
                     Nest::unseen_task(address),
                     size,
                     0,
                     2},
                    alignment, [&](auto... ours) { real(ours..., flags, rest...); });
        record<&Nest::leave>(Construct::taskloop);
        return 0;
    }
};

// Not in line, so that the other way can end in a jump.
template <class Kind, class... Arguments>
[[gnu::noinline]] Word run_recorded(const Runtime& runtime, void* real, const void* caller,
                                    Arguments... arguments) {
    return Kind::run({runtime, real, caller}, arguments...);
}

const void* place_of(const void* caller) { return caller; }
const void* place_of(const void* caller, Word /*first*/, auto... /*rest*/) { return caller; }
const void* place_of(const void* /*caller*/, Body body, auto... /*rest*/) {
    return address_of(body);
}

template <class Kind, std::size_t index, class... Arguments>
[[gnu::always_inline]] inline Word wrap(const char* name, const void* caller,
                                        Arguments... arguments) {
    static_assert(index < Runtime::most_entries);
    const void* place = place_of(caller, arguments...);
    const Runtime& runtime = runtime_for(place);
    void* real = runtime.entry(index, name);
    if (is_wanted() &&
        (!runtime.has_ompt || (requires { Kind::is_for_all_runtimes; } && has_ompt_runtime))) {
        if constexpr (requires { Kind::runs_at_once(arguments...); }) {
            if (Kind::runs_at_once(arguments...)) {
                begin_undeferred(runtime, place, __builtin_dwarf_cfa());
                reinterpret_cast<Word (*)(Arguments...)>(real)(arguments...);
                end_undeferred(__builtin_dwarf_cfa());
                return 0;
            }
        }
        return run_recorded<Kind>(runtime, real, caller, arguments...);
    }
    if constexpr (requires { Kind::hinted; }) hint = {Kind::hinted, place};
    if constexpr (requires { Kind::combined; }) hint.shared_work = Kind::combined;
    return reinterpret_cast<Word (*)(Arguments...)>(real)(arguments...);
}

using C = Construct;
using Region = Parallel<C::parallel>;
using RegionWithReductions = Parallel<C::parallel, true>;

}  // namespace

#define WORDS_0(EACH)
#define WORDS_1(EACH) EACH a
#define WORDS_2(EACH) WORDS_1(EACH), EACH b
#define WORDS_3(EACH) WORDS_2(EACH), EACH c
#define WORDS_4(EACH) WORDS_3(EACH), EACH d
#define WORDS_5(EACH) WORDS_4(EACH), EACH e
#define WORDS_6(EACH) WORDS_5(EACH), EACH f
#define WORDS_7(EACH) WORDS_6(EACH), EACH g
#define WORDS_8(EACH) WORDS_7(EACH), EACH h
#define WORDS_9(EACH) WORDS_8(EACH), EACH i
#define WORDS_10(EACH) WORDS_9(EACH), EACH j

#define DEFINE(name, version, Kind, parameters, ...)                                            \
    asm(".symver trace_run_versioned_" #name ", " #name "@" version);                           \
    extern "C" [[gnu::visibility("default")]] Word trace_run_versioned_##name parameters {      \
        return wrap<Kind, __COUNTER__>(#name,                                                   \
                                       __builtin_return_address(0) __VA_OPT__(, ) __VA_ARGS__); \
    }
#define PLAIN(name, version, Kind, words) \
    DEFINE(name, version, Kind, (WORDS_##words(Word)), WORDS_##words())
#define WITH_BODY(name, version, Kind, words)                                             \
    DEFINE(name, version, Kind, (Body body, void* data, WORDS_##words(Word)), body, data, \
           WORDS_##words())
// Also for programs that were linked against LLVM's or Intel's runtime.
#define FOR_LIBOMP(name)                                                        \
    asm(".globl trace_run_versioned_libomp_" #name                              \
        "\n"                                                                    \
        ".set trace_run_versioned_libomp_" #name ", trace_run_versioned_" #name \
        "\n"                                                                    \
        ".symver trace_run_versioned_libomp_" #name ", " #name "@VERSION");

#include "interpose/openmp/gomp_exports.inc"

}  // namespace trace_run::openmp
