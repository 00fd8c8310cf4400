crew_dependencies = [journal_dep, support_dep, cpp.find_library('dl', required: false)]

crew_dep = declare_dependency(
  dependencies: crew_dependencies,
  link_with: static_library(
    'crew',
    'channel.cpp', 'chore.cpp', 'crew.cpp', 'launch.cpp', 'mpi_library.cpp',
    dependencies: crew_dependencies,
  ),
)
