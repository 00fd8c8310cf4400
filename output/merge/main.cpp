#include <getopt.h>

#include <csignal>

#include "crew/crew.hpp"
#include "cube/from_totals.hpp"
#include "journal/layout.hpp"
#include "journal/text.hpp"
#include "output/convert/journal_files.hpp"
#include "output/merge/assemble.hpp"
#include "output/merge/closing.hpp"
#include "output/merge/result_folder.hpp"
#include "output/merge/status.hpp"
#include "support/error.hpp"
#include "support/installation.hpp"
#include "support/output.hpp"
#include "support/profile_file.hpp"
#include "support/say.hpp"
#include "support/shell.hpp"

namespace trace_run::output {
namespace {

namespace layout = journal::layout;
using support::Database;

constexpr std::string_view help = R"(Usage: trace-merge [options] DIR

Makes the result of a run from what its processes left in DIR: the trace (traces.otf2) and the
totals (profile.sqlite, profile.cubex). trace-run does this itself, unless it was killed, was given
--no-merge or ran in front of each rank. The merge can be interrupted and run again, also while the
job runs. Under mpirun, the processes share the work, and make the result that one would.

Options:
  -q, --quiet    Say only what the result lacks
  -j, --jobs N   {}
      --mpi HOW  {}
  -h, --help     Show this text
  -V, --version  Show the version

Exit status: 0 if there is a result, 1 if there is none, 2 for a wrong command line.
)";

struct Request {
    std::string reply;  // to --help or --version
    fs::path folder;
    bool quiet = false;
    crew::Options crew;
    // trace-run and trace-report give the rest.
    std::optional<CommandEnd> command;
    bool wants_status = false;
    support::Format format = support::Format::table;
};

std::uint32_t number_in(std::string_view text) {
    std::uint64_t number = 0;
    if (!journal::parse_number(text, number)) throw support::Error("{} is not a number", text);
    return static_cast<std::uint32_t>(number);
}

// `passed` is the word that getopt has just finished, if any: in a cluster of letters it has not.
[[noreturn]] void refuse_option(const std::string& passed) {
    throw support::Error(
        "{} is not an option; see trace-merge --help",
        passed.starts_with("--") ? passed : std::string{'-', static_cast<char>(optopt)});
}

Request parse(int argc, char** argv) {
    static constexpr std::array<option, 11> options{
        {{"quiet", no_argument, nullptr, 'q'},
         {"jobs", required_argument, nullptr, 'j'},
         {"mpi", required_argument, nullptr, 'm'},
         {"help", no_argument, nullptr, 'h'},
         {"version", no_argument, nullptr, 'V'},
         {"speaker", required_argument, nullptr, 'n'},
         {"command-pid", required_argument, nullptr, 'p'},
         {"command-status", required_argument, nullptr, 'w'},
         {"status", no_argument, nullptr, 's'},
         {"format", required_argument, nullptr, 'f'},
         {}}};
    Request request;
    CommandEnd command;
    opterr = 0;
    for (int letter = 0, before = optind;
         (letter = getopt_long(argc, argv, ":qhVj:", options.data(), nullptr)) != -1;
         before = optind) {
        switch (letter) {
            case 'q': request.quiet = true; break;
            case 'h': return {.reply = fmt::format(help, crew::jobs_help, crew::mpi_help)};
            case 'V': return {.reply = fmt::format("trace-merge {}\n", support::version())};
            case 'j': request.crew.set_jobs(optarg); break;
            case 'm': request.crew.set_mpi(optarg); break;
            case ':': throw support::Error("{} needs a value", argv[optind - 1]);
            case 'n':
                support::set_speaker(optarg);
                request.crew.set_mpi("no");
                break;
            case 'p': command.pid = number_in(optarg); break;
            case 'w': command.status = static_cast<int>(number_in(optarg)); break;
            case 's': request.wants_status = true; break;
            case 'f': request.format = support::parse_format(optarg); break;
            default: refuse_option(optind != before ? argv[optind - 1] : "");
        }
    }
    if (argc - optind != 1) throw support::Error("name one result folder: trace-merge DIR");
    request.folder = argv[optind];
    if (command.pid != 0) request.command = command;
    return request;
}

void show_status(const ResultFolder& folder, support::Format format) {
    if (folder.is_merged()) {
        Database profile = support::open_profile(folder.path() / layout::profile);
        return print_status(read_standings(profile), format);
    }
    Database profile;
    const Run run(look_at(folder.path()), std::nullopt);
    assemble(run, profile, {});
    print_status(read_standings(profile), format);
}

void merge(const ResultFolder& folder, const Request& request) {
    folder.lock();
    if (folder.is_merged()) {
        if (!JournalFiles::in(folder.path()).empty()) {
            throw support::Error(
                "{0} holds a finished result and the journals of another run; move {0}/{1} to a "
                "new folder and merge that",
                folder.path().native(), layout::journal);
        }
        folder.clean_up({});
        if (!request.quiet) support::say("{} is merged already", folder.path().native());
        return;
    }
    const fs::path workshop = folder.begin();
    Run run(gather(folder.path()), request.command);
    if (run.sources.empty() && run.notes.empty()) {
        run.notes.emplace_back(
            "nothing was recorded, because no process loaded the tracer: the program is static or "
            "setuid, its launcher did not start it or dropped LD_PRELOAD, or it ran on nodes that "
            "cannot see this folder");
    }
    Database profile(workshop / layout::profile, Database::Access::write);
    assemble(run, profile, run.has_trace() ? workshop : fs::path());
    cube::write_file(cube::from_totals([&](std::string_view sql) { return profile.query(sql); }),
                     workshop / layout::cube);
    folder.publish();
    folder.clean_up(run.sources);
    say_closing_lines(run, profile, folder.path(), request.quiet);
}

void serve(const Request& request) {
    if (!request.reply.empty()) return support::write_output(request.reply);
    const ResultFolder folder(request.folder);
    if (request.wants_status) return show_status(folder, request.format);
    try {
        merge(folder, request);
    } catch (const journal::NewerFormat&) {
        throw;
    } catch (const std::exception& error) {
        if (folder.is_merged()) throw;
        throw support::Error("{}; nothing is lost: remove the cause and run trace-merge {}",
                             error.what(), support::shell_word(folder.path().native()));
    }
}

}  // namespace
}  // namespace trace_run::output

int main(int argc, char** argv) {
    using namespace trace_run;
    support::set_speaker("trace-merge");
    // A write past the file-size limit then fails like any other.
    std::signal(SIGXFSZ, SIG_IGN);
    output::Request request;
    return crew::run_program(
        std::vector<std::string>(argv, argv + argc),
        [&] {
            request = output::parse(argc, argv);
            return request.crew;
        },
        [&] { output::serve(request); });
}
