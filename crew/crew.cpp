#include "crew/crew.hpp"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "crew/launch.hpp"
#include "journal/job.hpp"
#include "journal/text.hpp"
#include "support/installation.hpp"
#include "support/resources.hpp"
#include "support/say.hpp"
#include "support/terminal.hpp"

namespace trace_run::crew {
namespace {

namespace fs = std::filesystem;
using support::Bytes;
using support::Error;

constexpr int failure = 1;
constexpr int bad_usage = 2;
constexpr std::size_t most_jobs = 4096;
constexpr std::size_t fewest_file_threads = 16;

// What a member says first.
struct Greeting {
    std::string version;
    std::vector<std::string> arguments;
    std::string host;
    std::string processors;  // its affinity mask
    std::string folder;      // where it works
};

struct Welcome {
    bool is_one_command = true;
    std::size_t sharers = 1;  // the processes that have the same processors
    std::string folder;
};

struct State {
    std::size_t jobs = 0;
    std::size_t sharers = 1;
    std::optional<MpiLibrary> mpi;
    std::deque<Channel> channels;  // to each of the others; of a member, to the leader
    std::vector<std::string> hosts;

    [[nodiscard]] bool leads() const { return !mpi || mpi->rank() == 0; }
};

State& state() {
    static State crew;
    return crew;
}

std::size_t jobs_in(std::string_view value, std::string_view source) {
    std::uint64_t jobs = 0;
    if (!journal::parse_number(value, jobs) || jobs == 0 || jobs > most_jobs) {
        throw Error("invalid value '{}' for {}; expected a number of threads from 1 to {}", value,
                    source, most_jobs);
    }
    return jobs;
}

Greeting own_greeting(std::span<const std::string> arguments) {
    utsname machine{};
    uname(&machine);
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    std::error_code gone;
    return {std::string(support::version()),
            {arguments.begin() + 1, arguments.end()},
            machine.nodename,
            std::string(reinterpret_cast<const char*>(&allowed), sizeof allowed),
            fs::current_path(gone)};
}

Welcome welcome_members(const Greeting& own) {
    State& crew = state();
    std::vector<Greeting> all{own};
    Bytes message;
    for (Channel& channel : crew.channels) {
        channel.receive(message);
        all.push_back(support::unpacked<Greeting>(message).value_or(Greeting{}));
    }
    Welcome welcome{.folder = own.folder};
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> sharers;
    for (const Greeting& each : all) {
        // Another node may know the same folder by another name.
        welcome.is_one_command &= each.version == own.version && each.arguments == own.arguments &&
                                  (each.host != own.host || each.folder == own.folder);
        ++sharers[{each.host, each.processors}];
        crew.hosts.push_back(each.host);
    }
    for (std::size_t member = all.size(); member-- > 0;) {
        welcome.sharers = sharers[{all[member].host, all[member].processors}];
        if (member != 0) channel_to(member).send(support::packed(welcome));
    }
    return welcome;
}

Welcome greet_leader(const Greeting& own) {
    Channel& leader = state().channels.front();
    leader.send(support::packed(own));
    Bytes message;
    leader.receive(message);
    Welcome welcome =
        support::unpacked<Welcome>(message).value_or(Welcome{.is_one_command = false});
    // Orders name files as the leader does. Without that folder, only absolute paths work.
    std::error_code missing;
    if (welcome.is_one_command) fs::current_path(welcome.folder, missing);
    return welcome;
}

void finish_mpi() {
    State& crew = state();
    for (Channel& channel : crew.channels) channel.close();
    if (crew.mpi) crew.mpi->finish();
    crew.channels.clear();
    crew.mpi.reset();
}

// False if the work can go on without it.
bool load_mpi(const std::string& choice, std::span<const std::string> arguments) {
    try {
        const bool is_path = choice.find('/') != std::string::npos;
        state().mpi.emplace(is_path ? std::vector{choice} : mpi_files(arguments));
        return true;
    } catch (const Error& error) {
        if (choice != "auto") throw Error("{}; name the library with --mpi PATH", error.what());
        if (journal::placement(environ).value_or(journal::Placement{}).rank == 0) {
            support::say("note: each process works alone: {}; --mpi PATH names the library",
                         error.what());
        }
        return false;
    }
}

void join(const Options& options, std::span<const std::string> arguments) {
    State& crew = state();
    crew.jobs = options.jobs;
    const std::optional<journal::Placement> place = journal::placement(environ);
    // Open MPI reads a process's output through a terminal, wherever it then goes.
    if (place) support::ignore_terminals_without_size();
    const bool has_peers = options.mpi == "auto" ? is_one_of_peers(arguments)
                                                 : options.mpi != "no" && place.has_value();
    if (!has_peers || !load_mpi(options.mpi, arguments) || !crew.mpi) return;
    MpiLibrary& mpi = *crew.mpi;
    mpi.start();
    if (mpi.size() < place.value_or(journal::Placement{}).size && place && place->rank == 0) {
        support::say(
            "note: each process works alone: this MPI does not go with the launcher; "
            "--mpi PATH names the library");
    }
    if (!crew.leads()) crew.channels.emplace_back(mpi, 0);
    for (std::size_t member = 1; crew.leads() && member < mpi.size(); ++member)
        crew.channels.emplace_back(mpi, member);
    const Greeting own = own_greeting(arguments);
    const Welcome welcome = crew.leads() ? welcome_members(own) : greet_leader(own);
    for (Channel& channel : crew.channels) channel.flush();
    crew.sharers = welcome.sharers;
    if (!welcome.is_one_command) finish_mpi();
}

// An order is the name of a job, and then its arguments. An empty name ends the work.
void serve_leader() {
    Channel& leader = state().channels.front();
    Bytes name;
    Bytes arguments;
    for (leader.receive(name); !name.empty(); leader.receive(name)) {
        leader.receive(arguments);
        Job::named(unpacked<std::string>(name)).serve(arguments, leader);
    }
    finish_mpi();
}

}  // namespace

void Options::set_jobs(std::string_view value) { jobs = jobs_in(value, "--jobs"); }

void Options::set_mpi(std::string_view value) {
    if (value != "auto" && value != "yes" && value != "no" && value.find('/') == value.npos) {
        throw Error(
            "invalid value '{}' for --mpi; expected auto, yes, no, or the path of an MPI library",
            value);
    }
    mpi = value;
}

int run_program(std::span<const std::string> arguments, const std::function<Options()>& parse,
                const std::function<void()>& work) {
    Options options;
    std::optional<std::string> refusal;
    try {
        options = parse();
        const char* jobs = std::getenv("TRACE_RUN_JOBS");
        if (options.jobs == 0 && jobs != nullptr && *jobs != '\0')
            options.jobs = jobs_in(jobs, "TRACE_RUN_JOBS");
    } catch (const std::exception& error) {
        refusal = error.what();
    }
    support::allow_many_open_files();
    try {
        join(options, arguments);
        if (!state().leads()) {
            serve_leader();
            return 0;
        }
    } catch (const std::exception& error) {
        // The launcher ends a job of which one process leaves without finishing MPI.
        support::say_text(error.what());
        return failure;
    }
    int status = refusal ? bad_usage : 0;
    try {
        refusal ? support::say_text(*refusal) : work();
    } catch (const std::exception& error) {
        support::say_text(error.what());
        status = failure;
    }
    disband();
    return status;
}

std::size_t members() { return state().channels.size() + 1; }

void disband() {
    for (Channel& channel : state().channels) channel.send({});
    finish_mpi();
}

std::size_t threads() {
    const State& crew = state();
    if (crew.jobs != 0) return crew.jobs;
    return std::max<std::size_t>(support::usable_processors() / crew.sharers, 1);
}

std::size_t file_threads() {
    return state().jobs != 0 ? state().jobs : std::max(threads(), fewest_file_threads);
}

void Job::order(const std::function<Bytes(std::size_t)>& arguments_of) const {
    for (std::size_t member = 1; member < members(); ++member) {
        const Bytes arguments = arguments_of(member);
        channel_to(member).send(support::packed(std::string(name())));
        channel_to(member).send(arguments);
    }
    // The leader is about to do its own share, during which MPI stands still.
    for (Channel& channel : state().channels) channel.flush();
}

Channel& channel_to(std::size_t member) { return state().channels.at(member - 1); }

std::string describe(std::size_t member) {
    return fmt::format("process {} of {}, on {}", member, members(), state().hosts.at(member));
}

}  // namespace trace_run::crew
