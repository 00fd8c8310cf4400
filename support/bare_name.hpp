// The name of a C++ function, as a sentence can bear it.
#pragma once

#include <string>
#include <string_view>

namespace trace_run::support {

// "void ns::Grid<3>::relax(double*) const" is "ns::Grid::relax". What is no signature stays as it
// is.
std::string bare_name(std::string_view function);

}  // namespace trace_run::support
