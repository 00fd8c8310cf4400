#include "report/analysis/analysis.hpp"

#include "report/analysis/bookkeeper.hpp"

namespace trace_run::report {

std::unique_ptr<Analysis> analyse(Trace& trace, Company company) {
    auto analysis = std::make_unique<Analysis>();
    Bookkeeper bookkeeper(trace, analysis->accounts, analysis->devices);
    WaitFinder finder(trace, analysis->waits, company.onlooker);
    company.collectors.insert(company.collectors.begin(), {&bookkeeper, &finder});
    // A chosen rank may wait for any other.
    trace.read(company.order, Trace::Scope::all, company.visitors, company.collectors);
    finder.finish();
    analysis->events = trace.events();
    return analysis;
}

}  // namespace trace_run::report
