#include "report/analysis/critical_path.hpp"

namespace trace_run::report {
namespace {

// Without MPI_Finalize, as after a kill, it is where the last rank's events end.
Span end_of_path(const Definitions& defs, const Analysis& analysis) {
    Span end{none, 0, -Selection::far};
    for (Index location = 0; location < defs.locations.size(); ++location) {
        const Account& account = analysis.accounts[location];
        const bool is_candidate = account.mpi_finished || defs.is_principal(location);
        const Time time = account.mpi_finished.value_or(account.last);
        if (account.has_events && is_candidate && time > end.end) end = {location, time, time};
    }
    return end;
}

}  // namespace

CriticalPath::CriticalPath(const Definitions& definitions, const Analysis& analysis) {
    constexpr std::size_t path_block_bytes = std::size_t{16} << 10;
    Span span = end_of_path(definitions, analysis);
    if (span.location == none) return;
    Block block;
    const auto step_back = [&](Time time, Index next_location) {
        if (time < span.end) block.put(span.location, time, span.end - time);
        if (block.size() >= path_block_bytes) spool_.append(block);
        span = {next_location, 0, std::min(time, span.end)};
    };
    analysis.waits.log.read_backwards([&](const WaitState& wait) {
        if (wait.location == span.location && wait.end <= span.end)
            step_back(wait.end, wait.latecomer);
    });
    const Index main_thread =
        definitions.processes[definitions.locations[span.location].process].main_thread;
    step_back(analysis.accounts[span.location].first, main_thread);
    if (main_thread != none && analysis.accounts[main_thread].has_events) {
        step_back(analysis.accounts[main_thread].first, none);
    }
    if (block.size() != 0) spool_.append(block);
    position_ = spool_.end();
}

std::optional<Span> CriticalPath::next() {
    if (spans_.empty()) {
        if (position_ == 0) return std::nullopt;
        Block block;
        for (spool_.read_previous(position_, block); !block.exhausted();) {
            Span span{block.take<Index>(), block.take<Time>()};
            span.end = span.begin + block.take<Time>();
            spans_.push_back(span);
        }
    }
    const Span span = spans_.back();
    spans_.pop_back();
    return span;
}

}  // namespace trace_run::report
