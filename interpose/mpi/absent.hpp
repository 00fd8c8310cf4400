// The library exports the functions of every MPI that it was built for. A program may ask whether
// one of them exists, by a weak reference or by dlsym, as mpi4py does for those of MPI 4. It must
// get the answer of its own MPI.
#pragma once

namespace trace_run::mpi {

// Once the process has its MPI. Does nothing the second time.
void hide_absent_functions();

}  // namespace trace_run::mpi
