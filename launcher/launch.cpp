#include "launcher/launch.hpp"

#include <algorithm>
#include <random>

#include "journal/job.hpp"
#include "journal/text.hpp"
#include "launcher/failure.hpp"
#include "launcher/filter_copy.hpp"
#include "launcher/finish.hpp"
#include "launcher/injection.hpp"
#include "launcher/plain_path.hpp"
#include "launcher/rank_agent.hpp"
#include "launcher/run_marker.hpp"
#include "launcher/scorep_variables.hpp"
#include "support/installation.hpp"
#include "support/say.hpp"

namespace trace_run::launcher {
namespace {

Environment with_flags(Environment environment, const CommandLine& line) {
    for (const auto& [variable, value] : line.variables) environment.set(variable, value);
    return environment;
}

// Empty unless this trace-run is one of several that a parallel launcher started.
std::optional<std::uint32_t> own_rank(const Environment& environment, const Command& command) {
    const auto place = journal::placement(environment.pointers().data());
    // An interactive shell may be a task of a Slurm step, and start jobs of its own.
    if (!place || place->size == 1 || journal::is_launcher(journal::base_name(command.file))) {
        return std::nullopt;
    }
    return place->rank;
}

std::uint64_t random_key() {
    std::random_device source;
    return std::uniform_int_distribution<std::uint64_t>()(source);
}

class Launch {
public:
    Launch(const CommandLine& line, const Environment& inherited, const Environment& requested)
        : inherited_(inherited),
          settings_(read_settings(requested)),
          environment_(requested),
          command_(find_command(line.command, search_path(inherited))),
          rank_(own_rank(inherited, command_)),
          speaks_(rank_.value_or(0) == 0),
          is_like_nsys_(line.is_like_nsys) {}

    [[noreturn]] void run() {
        if (settings_.mode == journal::Mode::off) run_untraced();
        // Whatever can fail comes before the folder is touched.
        if (!settings_.filter.empty()) filter_.emplace(std::string(settings_.filter));
        library_ = library_path(inherited_);
        agent_ = plain_path(support::own_program(), inherited_);
        if (inside_run_with_same_folder()) join_enclosing_run();
        if (rank_) run_as_rank();
        run_whole_command();
    }

private:
    // Inside another run, its processes must be told to stay out of it.
    [[noreturn]] void run_untraced() const {
        execute(command_, inherited_.has(journal::start_variable) ? environment_ : inherited_);
    }

    [[nodiscard]] bool inside_run_with_same_folder() const {
        std::uint64_t start_ns = 0;
        if (settings_.output.empty() ||
            !journal::parse_number(inherited_.get(journal::start_variable), start_ns)) {
            return false;
        }
        const std::vector<RunMarker> markers = markers_in(settings_.output);
        return std::any_of(markers.begin(), markers.end(),
                           [start_ns](const RunMarker& each) { return each.start_ns == start_ns; });
    }

    [[noreturn]] void join_enclosing_run() {
        if (speaks_ && !settings_.quiet) {
            support::say("already inside a traced run, so this command goes into {} too",
                         settings_.output);
        }
        environment_.set(output_variable, fs::canonical(settings_.output).native());
        prepare_environment();
        execute(command_, environment_);
    }

    // A rank stays its launcher's own child, so nobody is left to merge.
    [[noreturn]] void run_as_rank() {
        const std::uint64_t key = journal::job_key(inherited_.pointers().data());
        const OutputFolder folder = claim(key, agreed_folder_name);
        if (speaks_ && !settings_.quiet) {
            support::say("when the job has ended, run: {}", merge_command(folder));
        }
        execute(command_, environment_);
    }

    [[noreturn]] void run_whole_command() {
        if (settings_.merge) support::sibling_program("trace-merge");
        const OutputFolder folder = claim(random_key(), default_folder_name);
        Supervisor supervisor;
        Ending ending;
        try {
            const MarkerLock running(folder.marker);
            ending = supervisor.run_command(command_, environment_);
        } catch (const support::Error&) {
            abandon_folder(folder);
            throw;
        }
        finish(supervisor, folder, settings_, ending, is_like_nsys_);
        end_like(ending);
    }

    OutputFolder claim(std::uint64_t key, std::string (*default_name)(std::uint64_t)) {
        const fs::path name =
            settings_.output.empty() ? default_name(key) : std::string(settings_.output);
        OutputFolder folder = claim_folder(name, key, settings_.force_overwrite);
        environment_.set(output_variable, folder.absolute.native());
        environment_.set(journal::start_variable, std::to_string(folder.start_ns));
        if (speaks_ && filter_) note_idle_rules(*filter_);
        if (speaks_ && !settings_.quiet) note_idle_scorep_variables(inherited_);
        prepare_environment();
        return folder;
    }

    void prepare_environment() {
        // -f is for one folder, not for those of the trace-runs that the command may start.
        if (!inherited_.has(force_variable)) environment_.unset(force_variable);
        if (!settings_.scratch.empty()) {
            environment_.set(scratch_variable, fs::absolute(settings_.scratch).native());
        }
        if (filter_) {
            const fs::path copy = copy_filter(*filter_, environment_.get(output_variable));
            environment_.set(filter_variable, copy.native());
        }
        inject(environment_, library_, command_, speaks_);
        name_agent(agent_, environment_, command_);
    }

    const Environment& inherited_;
    const journal::Settings settings_;
    Environment environment_;  // the command's
    Command command_;
    const std::optional<std::uint32_t> rank_;
    const bool speaks_;  // for the whole job
    std::optional<filter::File> filter_;
    const bool is_like_nsys_;
    std::string library_;
    std::string agent_;
};

}  // namespace

void launch(const CommandLine& line, const Environment& inherited) {
    const Environment requested = with_scorep_variables(with_flags(inherited, line));
    Launch(line, inherited, requested).run();
}

}  // namespace trace_run::launcher
