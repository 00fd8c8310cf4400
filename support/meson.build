fmt_dep = dependency('fmt', version: '>=8')

build_config = configuration_data()
build_config.set_quoted('TRACE_RUN_VERSION', meson.project_version())
# Only the way from one of these to the other is used, so that an install can be moved.
build_config.set_quoted('TRACE_RUN_BIN_DIR', get_option('prefix') / get_option('bindir'))
build_config.set_quoted('TRACE_RUN_PRIVATE_DIR', get_option('prefix') / private_dir)
configure_file(output: 'build_config.hpp', configuration: build_config)

support_dep = declare_dependency(
  include_directories: root,
  dependencies: [fmt_dep, dependency('threads')],
  link_with: static_library(
    'support',
    'bare_name.cpp', 'installation.cpp', 'nearest.cpp', 'progress.cpp', 'resources.cpp', 'say.cpp',
    'shell.cpp', 'terminal.cpp', 'units.cpp',
    include_directories: root,
    dependencies: fmt_dep,
  ),
)

configure_file(
  input: 'profile_schema.hpp.in',
  output: 'profile_schema.hpp',
  configuration: {'SCHEMA': import('fs').read('profile_schema.sql')},
)

sqlite_dep = declare_dependency(
  dependencies: support_dep,
  link_with: static_library('sqlite-wrapper', 'profile_file.cpp', 'sqlite.cpp',
                            dependencies: [support_dep, dependency('sqlite3')]),
)

table_dep = declare_dependency(
  dependencies: support_dep,
  link_with: static_library(
    'table',
    'table.cpp', 'table_aligned.cpp', 'table_csv.cpp', 'table_json.cpp',
    dependencies: [support_dep, dependency('nlohmann_json')],
  ),
)
