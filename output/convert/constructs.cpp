#include "output/convert/constructs.hpp"

#include "output/convert/sequencer.hpp"

namespace trace_run::output {
namespace {

namespace event = journal::event;

// Past this many, the teams of one primary thread and size are one, with all their members.
constexpr std::size_t most_teams = std::size_t{1} << 14;

}  // namespace

Ticks Constructs::clipped(Ticks time) const {
    const Window& window = context_.foresight.window;
    return std::min(std::max(time, window.from), window.to);
}

OTF2_CommRef Constructs::join_team(const event::OmpTeam& team) {
    TeamKey key{team.primary, team.pool, team.size, team.epoch};
    if (context_.teams.size() >= most_teams && !context_.teams.contains(key)) key.back() = 0;
    const auto [seat, is_new] = seats_.try_emplace({key, team.number});
    if (!is_new) return seat->second;
    std::vector<Comm>& comms = context_.part.summary.contents.mpi.comms;
    const std::uint32_t index = context_.teams.try_emplace(key, next_index(comms)).first->second;
    if (index == comms.size()) comms.push_back({journal::CommOrigin::team});
    comms[index].team->push_back({team.number, calls_.lane().index()});
    return seat->second = comm_reference(index);
}

void Constructs::begin_team(Ticks time, const event::OmpTeam& team, Open& open) {
    // Events may have come on within the region.
    if (team.number == 0 && !has_forked_) write(time, event::OmpFork{0, team.size});
    has_forked_ = false;
    open = {Open::Kind::region, join_team(team), team.number, {team.number, 0}};
    calls_.lane().write<OTF2_EvtWriter_ThreadTeamBegin>(time, open.team);
}

// A task whose creation was folded seems to be created by the thread that runs it.
void Constructs::begin_task(Ticks time, Task task, Open& open) {
    if (task.generation == 0) {
        task = {open.number, 1U << 31 | own_tasks_++};
        calls_.lane().write<OTF2_EvtWriter_ThreadTaskCreate>(time, open.team, task.creator,
                                                             task.generation);
    }
    open.kind = Open::Kind::task;
    open.task = task;
    calls_.lane().write<OTF2_EvtWriter_ThreadTaskSwitch>(time, open.team, task.creator,
                                                         task.generation);
}

void Constructs::enter(Ticks time, const Callee& callee) {
    using journal::openmp::Construct;
    time = clipped(time);
    Open open = open_.empty() ? Open{} : open_.back();
    open.kind = Open::Kind::plain;
    if (next_team_) begin_team(time, *std::exchange(next_team_, {}), open);
    std::optional<Task> task = std::exchange(next_task_, {});
    // OTF2 knows no task without a team.
    if (open.team == OTF2_UNDEFINED_COMM || open.kind == Open::Kind::region) task.reset();
    const bool is_creation =
        task && context_.part.functions[callee.function].name.starts_with(
                    journal::openmp::names[static_cast<std::size_t>(Construct::task_creation)]);
    if (task && !is_creation) begin_task(time, *task, open);
    calls_.lane().enter(time, callee);
    if (is_creation) {
        calls_.lane().write<OTF2_EvtWriter_ThreadTaskCreate>(time, open.team, task->creator,
                                                             task->generation);
    }
    open_.push_back(open);
    calls_.construct_entered();
}

void Constructs::leave(Ticks time, Ending ending) {
    const Open open = open_.back();
    open_.pop_back();
    calls_.construct_ending(time);
    if (ending == Ending::cut_off) calls_.lane().add(Attribute::unfinished, 1);
    calls_.lane().leave(time);
    if (open.kind == Open::Kind::region) {
        calls_.lane().write<OTF2_EvtWriter_ThreadTeamEnd>(time, open.team);
        if (open.number == 0)
            calls_.lane().write<OTF2_EvtWriter_ThreadJoin>(time, OTF2_PARADIGM_OPENMP);
    } else if (open.kind == Open::Kind::task) {
        if (ending == Ending::done) {
            calls_.lane().write<OTF2_EvtWriter_ThreadTaskComplete>(
                time, open.team, open.task.creator, open.task.generation);
        }
        const Task& resumed = open_.back().task;
        calls_.lane().write<OTF2_EvtWriter_ThreadTaskSwitch>(time, open.team, resumed.creator,
                                                             resumed.generation);
    }
    calls_.construct_left(time);
}

void Constructs::write(Ticks time, const event::OmpLeave& leave) {
    if (!open_.empty())
        this->leave(clipped(time), leave.is_done ? Ending::done : Ending::put_aside);
}

void Constructs::write(Ticks time, const event::OmpFork& fork) {
    // The region of the last one was not recorded.
    if (has_forked_)
        calls_.lane().write<OTF2_EvtWriter_ThreadJoin>(clipped(time), OTF2_PARADIGM_OPENMP);
    has_forked_ = true;
    calls_.lane().write<OTF2_EvtWriter_ThreadFork>(clipped(time), OTF2_PARADIGM_OPENMP,
                                                   fork.requested);
}

void Constructs::write(Ticks time, const event::OmpLock& lock) {
    const std::uint32_t id = lock_id(lock.address);
    if (lock.is_acquired) {
        return calls_.lane().write<OTF2_EvtWriter_ThreadAcquireLock>(
            clipped(time), OTF2_PARADIGM_OPENMP, id, lock.order);
    }
    calls_.lane().write<OTF2_EvtWriter_ThreadReleaseLock>(clipped(time), OTF2_PARADIGM_OPENMP, id,
                                                          lock.order);
}

void Constructs::end_region(Ticks time) {
    for (bool is_over = false; !is_over && !open_.empty();) {
        is_over = open_.back().kind == Open::Kind::region;
        leave(clipped(time), Ending::done);
    }
}

void Constructs::abandon(Ticks time) {
    if (std::exchange(has_forked_, false))
        calls_.lane().write<OTF2_EvtWriter_ThreadJoin>(clipped(time), OTF2_PARADIGM_OPENMP);
    if (!open_.empty()) calls_.abandon_calls(clipped(time));
    while (!open_.empty()) leave(clipped(time), Ending::cut_off);
    next_team_.reset();
    next_task_.reset();
}

}  // namespace trace_run::output
