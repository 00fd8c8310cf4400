launcher_dep = declare_dependency(
  dependencies: [journal_dep, support_dep, filter_dep],
  link_with: static_library(
    'launcher',
    'command.cpp', 'command_line.cpp', 'descriptors.cpp', 'earlier_result.cpp', 'environment.cpp',
    'files.cpp', 'filter_copy.cpp', 'finish.cpp', 'help.cpp', 'injection.cpp', 'launch.cpp',
    'nsys_options.cpp', 'output_folder.cpp', 'plain_path.cpp', 'program_file.cpp', 'rank_agent.cpp',
    'run_marker.cpp', 'scorep_variables.cpp', 'supervisor.cpp', 'witness.cpp',
    dependencies: [journal_dep, support_dep],
  ),
)
