// Writes one thread's OpenMP constructs, with the records of their teams, tasks and locks.
#pragma once

#include <map>
#include <optional>

#include "output/convert/lane.hpp"

namespace trace_run::output {

struct Context;
class Sequencer;

// The communicator of each team of a process, as an index among the part's.
using TeamKey = std::array<std::uint32_t, 4>;
using Teams = std::map<TeamKey, std::uint32_t>;

template <class Record>
concept ConstructRecord = std::is_same_v<Record, journal::event::OmpLeave> ||
    std::is_same_v<Record, journal::event::OmpFork> ||
    std::is_same_v<Record, journal::event::OmpLock>;

class Constructs {
public:
    Constructs(Context& context, Sequencer& calls) : context_(context), calls_(calls) {}

    // These two are for the construct that is entered next.
    void expect(const journal::event::OmpTeam& team) { next_team_ = team; }
    void expect(const journal::event::OmpTask& task) { next_task_ = task; }

    void enter(Ticks time, const Callee& callee);
    void write(Ticks time, const journal::event::OmpLeave& leave);
    void write(Ticks time, const journal::event::OmpFork& fork);
    void write(Ticks time, const journal::event::OmpLock& lock);

    // Ends the innermost parallel region, and what is open within it.
    void end_region(Ticks time);
    // What is open will never be left by the stream.
    void abandon(Ticks time);

private:
    using Task = journal::event::OmpTask;

    enum class Ending : std::uint8_t { done, put_aside, cut_off };

    struct Open {
        enum class Kind : std::uint8_t { plain, region, task };
        Kind kind;
        // These hold within it.
        OTF2_CommRef team = OTF2_UNDEFINED_COMM;
        std::uint32_t number = 0;
        Task task{};  // generation 0 is the thread's implicit task
    };

    [[nodiscard]] Ticks clipped(Ticks time) const;
    OTF2_CommRef join_team(const journal::event::OmpTeam& team);
    void begin_team(Ticks time, const journal::event::OmpTeam& team, Open& open);
    void begin_task(Ticks time, Task task, Open& open);
    void leave(Ticks time, Ending ending);

    Context& context_;
    Sequencer& calls_;
    std::vector<Open> open_;
    std::optional<journal::event::OmpTeam> next_team_;
    std::optional<Task> next_task_;
    bool has_forked_ = false;
    std::uint32_t own_tasks_ = 0;
    std::map<std::pair<TeamKey, std::uint32_t>, OTF2_CommRef> seats_;  // by the thread's number
};

}  // namespace trace_run::output
