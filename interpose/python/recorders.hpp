// The two ways to hear of every call on every thread. Neither is the one that sys.setprofile,
// sys.settrace or cProfile use, so a script's own profiler sees what it always did.
#pragma once

#pragma GCC visibility push(hidden)

namespace trace_run::python {

// From 3.12: as a tool of sys.monitoring. False if Python refuses.
bool start_monitor();

// Before that: as the function that evaluates frames (PEP 523).
bool start_evaluator();
// On the first thread, before the program has begun.
void prepare_evaluator();

}  // namespace trace_run::python

#pragma GCC visibility pop
