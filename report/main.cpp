#include <unistd.h>

#include "report/command_line.hpp"
#include "support/installation.hpp"
#include "support/output.hpp"
#include "support/say.hpp"

namespace trace_run::report {
namespace {

// The state of a job is in its journals, which only trace-merge reads.
[[noreturn]] void hand_to_merge(const CommandLine& line) {
    const std::string program = support::sibling_program("trace-merge");
    const std::string format(support::name_of(line.request.format));
    std::string folder = result_folder(line.request.path);
    if (folder.starts_with('-')) folder = fmt::format("./{}", folder);
    crew::disband();
    execl(program.c_str(), "trace-merge", "--speaker", support::speaker().c_str(), "--status",
          "--format", format.c_str(), folder.c_str(), nullptr);
    throw support::Error("cannot run {}: {}", program, support::errno_text());
}

void run(const CommandLine& line) {
    if (line.action == CommandLine::Action::help) return support::write_output(help_text());
    if (line.action == CommandLine::Action::version) {
        return support::write_output(fmt::format("trace-report {}\n", support::version()));
    }
    if (line.report->make == nullptr && line.report->write == nullptr) hand_to_merge(line);
    Input input(line.request);
    print_report(*line.report, input, line.request);
    for (const std::string& note : input.notes()) support::say("note: {}", note);
}

}  // namespace
}  // namespace trace_run::report

int main(int argc, char** argv) {
    using namespace trace_run;
    support::set_speaker("trace-report");
    const std::vector<std::string> words(argv, argv + argc);
    report::CommandLine line;
    return crew::run_program(
        words,
        [&] {
            line = report::parse_command_line(std::span(words).subspan(std::min(argc, 1)));
            return line.crew;
        },
        [&] { report::run(line); });
}
