// The efficiencies of the POP project, and those that TALP adds for threads and GPUs.
#pragma once

#include "report/verdict/time_sheet.hpp"

namespace trace_run::report {

// Each is absent where it does not apply.
struct Efficiencies {
    Time elapsed = 0;
    std::size_t jobs = 0;  // if there are several, these figures are of the largest

    std::optional<double> parallel;
    std::optional<double> load_balance;
    std::optional<double> communication;
    std::optional<double> hybrid_parallel;
    std::optional<double> openmp;
    std::optional<double> openmp_serial;
    std::optional<double> openmp_regions;
    std::optional<double> offload;
    std::optional<double> device_parallel;
    std::optional<double> device_balance;
    std::optional<double> device_communication;
    std::optional<double> orchestration;
};

Efficiencies efficiencies_of(const TimeSheet& sheet);
support::Table efficiency_table(const Efficiencies& efficiencies);

}  // namespace trace_run::report
