interposers += static_library(
  'openmp', 'gomp.cpp', 'guest_search.cpp', 'guest_tool.cpp', 'nest.cpp', 'nest_locks.cpp',
  'nest_paths.cpp', 'nest_tasks.cpp', 'nest_teams.cpp', 'ompt.cpp', 'runtimes.cpp',
  kwargs: injected,
)
