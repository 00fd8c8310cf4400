#include "report/verdict/efficiencies.hpp"

#include <fmt/core.h>

#include "report/arithmetic.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

struct Spread {
    double sum = 0;
    double most = 0;
    double count = 0;

    void add(Time time) {
        sum += static_cast<double>(time);
        most = std::max(most, static_cast<double>(time));
        ++count;
    }
    [[nodiscard]] double mean() const { return count == 0 ? 0 : sum / count; }
};

std::optional<double> fraction(double part, double whole) {
    return whole > 0 ? std::optional(std::clamp(part / whole, 0.0, 1.0)) : std::nullopt;
}

std::vector<const ThreadTime*> threads_of_largest_job(const TimeSheet& sheet,
                                                      Efficiencies& result) {
    std::map<Index, Time> jobs;
    for (const ThreadTime& thread : sheet.threads) {
        if (thread.is_main && sheet.is_counted(thread))
            jobs[sheet.processes[thread.process].job] += thread.end - thread.begin;
    }
    result.jobs = jobs.size();
    const auto largest = largest_in(jobs);
    std::vector<const ThreadTime*> threads;
    for (const ThreadTime& thread : sheet.threads) {
        const bool is_in_job =
            largest != jobs.end() && sheet.processes[thread.process].job == largest->first;
        if (is_in_job && sheet.is_counted(thread) && thread.is_working())
            threads.push_back(&thread);
    }
    return threads;
}

void add_thread_efficiencies(const std::vector<const ThreadTime*>& threads, Efficiencies& result) {
    const auto elapsed = static_cast<double>(result.elapsed);
    std::map<Index, const ThreadTime*> masters;
    for (const ThreadTime* thread : threads) {
        if (thread->is_main) masters[thread->process] = thread;
    }
    double useful = 0;
    double in_serial_parts = 0;
    double in_teams = 0;
    double lifetimes = 0;
    bool has_teams = false;
    for (const ThreadTime* thread : threads) {
        const Split& split = thread->split;
        const Time own = thread->outside_mpi - split[Use::idle] - split[Use::locks] -
                         split[Use::gpu] - thread->at_barriers;
        useful += static_cast<double>(std::clamp<Time>(own, 0, result.elapsed));
        // A team's threads have their processors all the time, and others only while they live.
        lifetimes += thread->is_main || (thread->is_in_team && !thread->is_fleeting)
                         ? elapsed
                         : std::min(elapsed, static_cast<double>(split.total()));
        if (!thread->is_in_team || !masters.contains(thread->process)) continue;
        has_teams = true;
        const Time serial =
            masters[thread->process]->outside_mpi - (thread->outside_mpi - split[Use::idle]);
        in_teams += static_cast<double>(split[Use::locks] + thread->at_barriers);
        if (thread->is_worker && !thread->is_fleeting)
            in_serial_parts += static_cast<double>(std::max<Time>(serial, 0));
    }
    if (threads.size() > masters.size()) result.hybrid_parallel = fraction(useful, lifetimes);
    if (!has_teams) return;
    const double in_parallel = lifetimes - in_serial_parts;
    result.openmp = fraction(in_parallel - in_teams, lifetimes);
    result.openmp_serial = fraction(in_parallel, lifetimes);
    result.openmp_regions = fraction(in_parallel - in_teams, in_parallel);
}

void add_device_efficiencies(const TimeSheet& sheet, Efficiencies& result) {
    Spread kernels;
    Spread busy;
    for (const DeviceAccount& device : sheet.devices) {
        if (device.kernels + device.copies == 0) continue;
        kernels.add(device.kernels);
        busy.add(device.kernels + device.copies);
    }
    if (busy.count == 0) return;
    result.device_parallel = fraction(kernels.mean(), static_cast<double>(result.elapsed));
    result.device_balance = fraction(kernels.mean(), kernels.most);
    result.device_communication = fraction(kernels.most, busy.most);
    result.orchestration = fraction(busy.most, static_cast<double>(result.elapsed));
}

}  // namespace

Efficiencies efficiencies_of(const TimeSheet& sheet) {
    Efficiencies result;
    const std::vector<const ThreadTime*> threads = threads_of_largest_job(sheet, result);
    Time begin = Selection::far;
    Time end = -Selection::far;
    Time paused = Selection::far;  // on all ranks
    Spread useful;
    Time in_gpu_calls = 0;
    bool has_ranks = false;
    for (const ThreadTime* thread : threads) {
        if (!thread->is_main) continue;
        begin = std::min(begin, thread->begin);
        end = std::max(end, thread->end);
        paused = std::min(paused, thread->paused);
        useful.add(thread->outside_mpi);
        in_gpu_calls += thread->split[Use::gpu];
        has_ranks = has_ranks || sheet.processes[thread->process].rank;
    }
    result.elapsed = end > begin ? std::max<Time>(0, end - begin - paused) : 0;
    if (has_ranks) {
        result.parallel = fraction(useful.mean(), static_cast<double>(result.elapsed));
    }
    // Both factors rest on the busiest rank, which may be one that is missing.
    if (has_ranks && !sheet.lacks_ranks) {
        result.load_balance = fraction(useful.mean(), useful.most);
        result.communication = fraction(useful.most, static_cast<double>(result.elapsed));
    }
    if (in_gpu_calls != 0)
        result.offload = fraction(useful.sum - static_cast<double>(in_gpu_calls), useful.sum);
    add_thread_efficiencies(threads, result);
    add_device_efficiencies(sheet, result);
    return result;
}

support::Table efficiency_table(const Efficiencies& efficiencies) {
    struct Line {
        std::optional<double> Efficiencies::*value;
        std::string_view name;
        std::string_view label;
        std::string_view meaning;
    };
    using E = Efficiencies;
    static constexpr Line lines[] = {
        {&E::parallel, "parallel", "Parallel", "mean time outside MPI / elapsed"},
        {&E::load_balance, "load_balance", "  Load balance", "mean / most time outside MPI"},
        {&E::communication, "communication", "  Communication", "most time outside MPI / elapsed"},
        {&E::hybrid_parallel, "hybrid_parallel", "Hybrid parallel",
         "useful / all time of the threads"},
        {&E::openmp, "openmp", "  OpenMP", "what barriers, locks and serial parts leave"},
        {&E::openmp_serial, "openmp_serial", "    Serial parts", "what the workers' idling leaves"},
        {&E::openmp_regions, "openmp_regions", "    Regions",
         "what barriers and locks leave of that"},
        {&E::offload, "offload", "Offload", "time outside MPI that is not in GPU calls"},
        {&E::device_parallel, "device_parallel", "Device parallel", "mean kernel time / elapsed"},
        {&E::device_balance, "device_balance", "  Device balance", "mean / most kernel time"},
        {&E::device_communication, "device_communication", "  Device communication",
         "most kernel time / most busy time"},
        {&E::orchestration, "orchestration", "  Orchestration", "most busy time / elapsed"},
    };
    support::Table table{{{"name", ""},
                          {"", "Efficiency"},
                          {"value", ""},
                          {"", "Value", support::Unit::percent},
                          {"", "Meaning"},
                          {"elapsed_ns", ""}}};
    for (const Line& line : lines) {
        const std::optional<double>& value = efficiencies.*line.value;
        if (value)
            table.add(
                {line.name, line.label, *value, 100 * *value, line.meaning, efficiencies.elapsed});
    }
    if (table.rows.empty()) {
        table.footer = efficiencies.elapsed == 0
                           ? "(none: that is too little time to judge)"
                           : "(none: the run has no ranks, no threads and no GPU)";
        return table;
    }
    table.footer = fmt::format(
        "Elapsed: {}{}{}.", support::human_duration(efficiencies.elapsed),
        efficiencies.parallel ? ", between MPI_Init and MPI_Finalize" : "",
        efficiencies.jobs > 1 ? fmt::format(" of the largest of {} jobs", efficiencies.jobs) : "");
    return table;
}

}  // namespace trace_run::report
