// How this process was started: as one of a job's peers, or by something that merely runs in a job.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace trace_run::crew {

// Whether a parallel launcher started this very command in several processes, directly or through
// programs such as `time`. The launcher's variables alone do not say so: a script or a rank hands
// them on to whatever it runs, and starting MPI there would wait for peers that never come.
bool is_one_of_peers(std::span<const std::string> arguments);

// The files that may hold the MPI of the launcher, the likeliest first. Throws Error if the
// launcher offers MPI no way to find its processes.
std::vector<std::string> mpi_files(std::span<const std::string> arguments);

}  // namespace trace_run::crew
