#include "output/merge/catch_up.hpp"

#include <algorithm>

#include "journal/layout.hpp"
#include "output/convert/census.hpp"
#include "output/convert/conversion.hpp"
#include "output/convert/draft.hpp"
#include "output/merge/trims.hpp"
#include "support/progress.hpp"
#include "support/resources.hpp"

namespace trace_run::output {
namespace {

namespace layout = journal::layout;

// Each holds a few megabytes, and a file, for every lane of its part.
constexpr std::size_t most_converters = 16;

struct Task {
    const JournalFiles* files = nullptr;
    Source source;
    Foresight foresight;
    bool is_running = false;
    bool was_damaged = false;
};

// The journals of one part.
using Batch = std::vector<Task*>;

Task prepare(const JournalFiles& files) {
    Task task{&files};
    task.is_running = files.is_running() || files.seems_to_run_elsewhere();
    Summary known = survey(files, task.is_running);
    task.foresight = foresee(known);
    // A journal that is read while it is written may lack the start of what it ends.
    task.foresight.is_damaged |= task.is_running;
    const bool has_stopped = known.outline.processes.front().losses.stop != journal::Stop::none;
    if (task.is_running || has_stopped) task.foresight.links_threads = false;
    const bool needs_trims = known.outline.windowed && known.outline.rank.size != 0;
    if (needs_trims) {
        task.foresight.census = take_census(files, known.contents.mpi);
        known.contents.mpi.census.value = task.foresight.census;
    }
    task.source = {std::move(known.outline),
                   {},
                   Contents{.mpi = needs_trims ? std::move(known.contents.mpi) : MpiObjects{}}};
    return task;
}

void plan_trims(std::vector<Task>& tasks, std::vector<Source> all) {
    const auto is_windowed = [](const Task& task) { return task.source.outline.windowed; };
    if (std::none_of(tasks.begin(), tasks.end(), is_windowed)) return;
    const std::size_t first = all.size();
    for (const Task& task : tasks) all.push_back(task.source);
    std::vector<Trims> trims = find_trims(all);
    for (std::size_t index = 0; index < tasks.size(); ++index) {
        tasks[index].foresight.trims = std::move(trims[first + index]);
    }
}

Ticks lifetime(const Task& task) { return task.source.process().end - task.source.process().start; }

// Processes that follow each other on one clock share a part.
std::vector<Batch> share_parts(Batch tasks) {
    std::sort(tasks.begin(), tasks.end(), [](const Task* a, const Task* b) {
        return a->source.process().start < b->source.process().start;
    });
    std::vector<Batch> batches;
    std::map<ClockDomain, std::multimap<Ticks, std::size_t>> free_from;
    for (Task* task : tasks) {
        const Process& process = task->source.process();
        auto& ends = free_from[task->source.outline.domain];
        std::size_t batch = batches.size();
        if (!ends.empty() && ends.begin()->first <= process.start) {
            batch = ends.extract(ends.begin()).mapped();
        } else {
            batches.emplace_back();
        }
        batches[batch].push_back(task);
        ends.emplace(process.end, batch);
    }
    return batches;
}

// Past the number of locations that readers bear well, the shortest-lived processes share theirs.
std::vector<Batch> plan_batches(std::vector<Task>& tasks, std::size_t other_parts) {
    std::vector<Batch> batches;
    Batch plain;
    for (Task& task : tasks) {
        const Outline& outline = task.source.outline;
        if (outline.rank.size == 0 && !outline.gpu.is_used && !task.foresight.is_damaged) {
            plain.push_back(&task);
        } else {
            batches.push_back({&task});
        }
    }
    std::sort(plain.begin(), plain.end(),
              [](const Task* a, const Task* b) { return lifetime(*a) > lifetime(*b); });
    // A process has two locations, one of them for its heap.
    const bool is_crowded = 2 * (other_parts + tasks.size()) > ample_locations;
    const std::size_t own =
        std::min<std::size_t>(plain.size(), is_crowded ? ample_locations / 8 : none);
    for (Task* task : std::span(plain).first(own)) batches.push_back({task});
    const std::vector<Batch> shared =
        share_parts({plain.begin() + static_cast<long>(own), plain.end()});
    batches.insert(batches.end(), shared.begin(), shared.end());
    return batches;
}

// False if a journal turns out to be other than its survey promised; it is then treated with care.
bool try_to_convert(const fs::path& folder, const Batch& batch) {
    Draft draft(folder / batch.front()->files->name());
    Part part(draft.folder(), batch.size() > 1 ? Part::Use::shared : Part::Use::one_process);
    bool is_sound = true;
    for (Task* task : batch) {
        Foresight& foresight = task->foresight;
        if (part.is_shared()) foresight.links_threads = false;
        if (!Conversion(*task->files, task->files->open(), part, foresight)
                 .finish(task->is_running)) {
            foresight.is_damaged = true;
            foresight.links_threads = false;
            is_sound = false;
        }
        task->was_damaged = part.summary.outline.processes.back().losses.is_damaged();
    }
    // A writer on another node may have done the same meanwhile, and taken the journal away.
    if (!is_sound && fs::exists(batch.front()->files->log())) return false;
    part.finish();
    draft.publish();
    return true;
}

void convert(const fs::path& result, const Batch& batch) {
    const bool is_running = batch.front()->is_running;
    const fs::path folder = is_running ? provisional_parts(result) : result / layout::ranks;
    if (!try_to_convert(folder, batch)) try_to_convert(folder, batch);
    if (is_running) return;
    for (const Task* task : batch) {
        task->was_damaged ? task->files->move_to(result / layout::damaged) : task->files->remove();
    }
}

}  // namespace

fs::path provisional_parts(const fs::path& result) { return result / layout::merging / "running"; }

void catch_up(const fs::path& result, const std::vector<JournalFiles>& journals,
              std::vector<Source> parts) {
    const std::size_t threads = std::min(support::usable_processors(), most_converters);
    std::vector<Task> tasks(journals.size());
    support::parallel_for(tasks.size(), threads,
                          [&](std::size_t index) { tasks[index] = prepare(journals[index]); });
    const std::vector<Batch> batches = plan_batches(tasks, parts.size());
    plan_trims(tasks, std::move(parts));
    support::Progress progress("converting", tasks.size(), "journals");
    support::parallel_for(batches.size(), threads, [&](std::size_t index) {
        convert(result, batches[index]);
        progress.advance(batches[index].size());
    });
}

}  // namespace trace_run::output
