// The processes and threads that share the work of one command. Under `mpirun -n K` the first
// process leads: it runs the program as it would alone, and it alone prints. The other members do
// the jobs that it orders. Without a launcher the crew is one process, and no MPI is loaded.
#pragma once

#include <functional>

#include "crew/channel.hpp"
#include "crew/named.hpp"

namespace trace_run::crew {

struct Options {
    std::size_t jobs = 0;      // threads; 0 leaves it to TRACE_RUN_JOBS, or to the processors
    std::string mpi = "auto";  // or yes, no, or the path of a library

    // These throw Error for a bad value.
    void set_jobs(std::string_view value);
    void set_mpi(std::string_view value);
};

inline constexpr std::string_view jobs_help = "Use N threads; the default is all processors";
inline constexpr std::string_view mpi_help =
    "Share the work over MPI: auto, yes, no, or a library's path";

// A program's main(). Every process calls `parse`, and the leader then `work`. Says what either
// throws, once. Returns 0, 1 if the work failed, or 2 if the parsing did.
int run_program(std::span<const std::string> arguments, const std::function<Options()>& parse,
                const std::function<void()>& work);

// Processes, with the leader, which is member 0.
std::size_t members();
// Lets the others go, and finishes MPI. The leader is then alone.
void disband();

// For this process: to compute, and for work that mostly waits for a file system.
std::size_t threads();
std::size_t file_threads();

class Job : public Named<Job> {
public:
    // Runs on a member, which has been sent the arguments. It reports its failures to the leader,
    // and leaves no message unread.
    virtual void serve(std::span<const std::byte> arguments, Channel& leader) const = 0;

protected:
    explicit Job(std::string_view name) noexcept : Named(name) {}
    ~Job() = default;

    // On the leader's main thread: starts the job on each of the other members.
    void order(const std::function<support::Bytes(std::size_t member)>& arguments_of) const;
};

// On the leader's main thread.
Channel& channel_to(std::size_t member);
// "process 3 of 8, on node12".
std::string describe(std::size_t member);

// What another process of this crew has packed.
template <class Value>
Value unpacked(std::span<const std::byte> bytes) {
    std::optional<Value> value = support::unpacked<Value>(bytes);
    if (!value) throw support::Error("a message makes no sense; run the same program on all nodes");
    return std::move(*value);
}

}  // namespace trace_run::crew
