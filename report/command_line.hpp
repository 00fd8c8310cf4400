// trace-report's arguments.
#pragma once

#include "crew/crew.hpp"
#include "report/report.hpp"

namespace trace_run::report {

struct CommandLine {
    enum class Action { report, help, version };

    Action action = Action::report;
    const Report* report = nullptr;
    Request request;
    crew::Options crew;
};

// Options may come anywhere before "--". Throws Error for bad usage.
CommandLine parse_command_line(std::span<const std::string> arguments);

std::string help_text();

}  // namespace trace_run::report
