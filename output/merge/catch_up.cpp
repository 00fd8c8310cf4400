#include "output/merge/catch_up.hpp"

#include <algorithm>

#include "crew/chore.hpp"
#include "journal/layout.hpp"
#include "output/convert/census.hpp"
#include "output/convert/conversion.hpp"
#include "output/convert/draft.hpp"
#include "output/merge/trims.hpp"

namespace trace_run::output {
namespace {

namespace layout = journal::layout;

// Each converter holds a few megabytes, and a file, for every lane of its part.
constexpr std::size_t most_converters = 128;
constexpr std::size_t descriptors_of_a_converter = 64;

// A journal that is to be converted.
struct Errand {
    JournalFiles files;
    bool is_running = false;
    Foresight foresight;
};

struct Findings {
    Outline outline;
    MpiObjects mpi;  // if a window may have cut messages in two
    Foresight foresight;
};

// The journals of one part.
struct Consignment {
    fs::path result;
    std::vector<Errand> errands;
};

struct Task {
    Errand errand;
    Source source;
};

using Batch = std::vector<Task*>;

// From another node, a journal that cannot be seen would pass for one that is lost.
void require_folder_of(const JournalFiles& files) {
    if (!fs::exists(files.log().parent_path()))
        throw support::Error("cannot find {}", files.log().parent_path().native());
}

// Only this node can see all of it.
bool stays_here(const Errand& errand) {
    return errand.is_running || errand.files.is_bound_to_this_node();
}

Findings look_ahead(const Errand& errand) {
    require_folder_of(errand.files);
    Summary known = survey(errand.files, errand.is_running);
    Foresight foresight = foresee(known);
    // A journal that is read while it is written may lack the start of what it ends.
    foresight.is_damaged |= errand.is_running;
    const bool has_stopped = known.outline.processes.front().losses.stop != journal::Stop::none;
    if (errand.is_running || has_stopped) foresight.links_threads = false;
    const bool needs_trims = known.outline.windowed && known.outline.rank.size != 0;
    if (needs_trims) {
        foresight.census = take_census(errand.files, known.contents.mpi);
        known.contents.mpi.census.value = foresight.census;
    }
    return {std::move(known.outline), needs_trims ? std::move(known.contents.mpi) : MpiObjects{},
            std::move(foresight)};
}

void plan_trims(std::vector<Task>& tasks, std::vector<Source> all) {
    const auto is_windowed = [](const Task& task) { return task.source.outline.windowed; };
    if (std::none_of(tasks.begin(), tasks.end(), is_windowed)) return;
    const std::size_t first = all.size();
    for (const Task& task : tasks) all.push_back(task.source);
    std::vector<Trims> trims = find_trims(all);
    for (std::size_t index = 0; index < tasks.size(); ++index) {
        tasks[index].errand.foresight.trims = std::move(trims[first + index]);
    }
}

Ticks lifetime(const Task& task) { return task.source.process().end - task.source.process().start; }

// Processes that follow each other share a part, if they agree in what a part says only once.
std::vector<Batch> share_parts(Batch tasks) {
    std::sort(tasks.begin(), tasks.end(), [](const Task* a, const Task* b) {
        return a->source.process().start < b->source.process().start;
    });
    std::vector<Batch> batches;
    using Likeness =
        std::tuple<ClockDomain, journal::Mode, journal::ApiSet, std::vector<std::string>>;
    std::map<Likeness, std::multimap<Ticks, std::size_t>> free_from;
    for (Task* task : tasks) {
        const Process& process = task->source.process();
        const Outline& outline = task->source.outline;
        auto& ends = free_from[{outline.domain, outline.mode, outline.apis, outline.notes}];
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
        if (outline.rank.size == 0 && !outline.gpu.is_used && !task.errand.foresight.is_damaged) {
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

// Says which of the journals were damaged. Empty if one turns out to be other than its survey
// promised; it is then treated with care.
std::optional<std::vector<bool>> try_to_convert(const fs::path& folder,
                                                std::vector<Errand>& errands) {
    Draft draft(folder / errands.front().files.name());
    Part part(draft.folder(), errands.size() > 1 ? Part::Use::shared : Part::Use::one_process);
    bool is_sound = true;
    std::vector<bool> were_damaged;
    for (auto& [files, is_running, foresight] : errands) {
        if (part.is_shared()) foresight.links_threads = false;
        if (!Conversion(files, files.open(), part, foresight).finish(is_running)) {
            foresight.is_damaged = true;
            foresight.links_threads = false;
            is_sound = false;
        }
        were_damaged.push_back(part.summary.outline.processes.back().losses.is_damaged());
    }
    // A writer on another node may have done the same meanwhile, and taken the journal away.
    if (!is_sound && fs::exists(errands.front().files.log())) return std::nullopt;
    part.finish();
    draft.publish();
    return were_damaged;
}

bool convert(const Consignment& consignment) {
    const fs::path& result = consignment.result;
    std::vector<Errand> errands = consignment.errands;
    require_folder_of(errands.front().files);
    const bool is_running = errands.front().is_running;
    const fs::path folder = is_running ? provisional_parts(result) : result / layout::ranks;
    std::optional<std::vector<bool>> were_damaged = try_to_convert(folder, errands);
    if (!were_damaged) were_damaged = try_to_convert(folder, errands);
    for (std::size_t index = 0; !is_running && index < errands.size(); ++index) {
        const JournalFiles& files = errands[index].files;
        !were_damaged || (*were_damaged)[index] ? files.move_to(result / layout::damaged)
                                                : files.remove();
    }
    return true;
}

std::size_t converters() {
    const std::size_t affordable = support::most_open_files() / descriptors_of_a_converter;
    return std::min({crew::threads(), most_converters, std::max<std::size_t>(affordable, 1)});
}

const crew::Chore surveying("survey", look_ahead, crew::threads);
const crew::Chore converting("convert", convert, converters);

std::vector<Task> prepare(const std::vector<JournalFiles>& journals) {
    std::vector<Errand> errands(journals.size());
    support::parallel_for(journals.size(), crew::file_threads(), [&](std::size_t index) {
        const JournalFiles& files = journals[index];
        errands[index] = {files, files.is_running() || files.seems_to_run_elsewhere()};
    });
    std::vector<Task> tasks;
    for (Findings& found : surveying.share(errands, nullptr, stays_here)) {
        Errand& errand = errands[tasks.size()];
        errand.foresight = std::move(found.foresight);
        tasks.push_back({std::move(errand),
                         {std::move(found.outline), {}, Contents{.mpi = std::move(found.mpi)}}});
    }
    return tasks;
}

}  // namespace

fs::path provisional_parts(const fs::path& result) { return result / layout::merging / "running"; }

void catch_up(const fs::path& result, const std::vector<JournalFiles>& journals,
              std::vector<Source> parts) {
    std::vector<Task> tasks = prepare(journals);
    const std::vector<Batch> batches = plan_batches(tasks, parts.size());
    plan_trims(tasks, std::move(parts));
    std::vector<Consignment> consignments;
    for (const Batch& batch : batches) {
        consignments.push_back({result});
        for (Task* task : batch) consignments.back().errands.push_back(std::move(task->errand));
    }
    support::Progress progress("converting", consignments.size(), "parts");
    converting.share(consignments, &progress, [](const Consignment& consignment) {
        return std::any_of(consignment.errands.begin(), consignment.errands.end(), stays_here);
    });
}

}  // namespace trace_run::output
