project(
  'trace-run',
  'c', 'cpp',
  version: '0.1.0',
  meson_version: '>=0.61',
  default_options: ['cpp_std=c++20', 'c_std=gnu11', 'warning_level=2', 'optimization=2', 'debug=true'],
)

if host_machine.system() != 'linux' or host_machine.cpu_family() not in ['x86_64', 'aarch64']
  error('trace-run runs on Linux, on x86-64 and aarch64')
endif

cpp = meson.get_compiler('cpp')
python = find_program('python3')
root = include_directories('.')
# In a unity build, GCC takes each source for a header, and warns of its private types.
add_project_arguments('-Wshadow', '-Wno-missing-field-initializers',
                      cpp.get_supported_arguments(get_option('unity') == 'on' ? ['-Wno-subobject-linkage'] : []),
                      language: 'cpp')

# The injected library and what it starts are installed together, out of the way of other programs.
private_dir = get_option('libdir') / 'trace-run'

subdir('api')
subdir('journal')
subdir('support')
subdir('filter')
subdir('preload')
subdir('interpose')
subdir('unwind')
subdir('archive')
subdir('crew')
subdir('cube')
subdir('cupti')
subdir('output')
subdir('launcher')
subdir('report')

# The programs and the library are linked here, so that they lie side by side in the build tree.
# Linked as C, which keeps libstdc++ out; -z defs proves that libc is all it needs.
injected_library = shared_library(
  'trace-run',
  link_whole: [preload_lib, interposers],
  link_language: 'c',
  link_args: ['-Wl,-z,defs', '-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,--gc-sections', '-static-libgcc',
              '-Wl,-z,separate-code',
              '-Wl,--version-script=' + meson.current_source_dir() / 'interpose/exports.map'],
  link_depends: 'interpose/exports.map',
  dependencies: dependency('threads'),
  override_options: injected_options,
  install: true,
  install_dir: private_dir,
)
shared_library(
  'trace-run-cuda',
  link_whole: cuda_module_lib,
  link_language: 'c',
  link_args: ['-Wl,-z,defs', '-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,--gc-sections', '-static-libgcc',
              '-Wl,--version-script=' + meson.current_source_dir() / 'cupti/exports.map'],
  link_depends: 'cupti/exports.map',
  dependencies: [dependency('threads'), cpp.find_library('dl', required: false)],
  override_options: injected_options,
  install: true,
  install_dir: private_dir,
)
executable('trace-run-writer', writer_sources, dependencies: convert_dep, install: true,
           install_dir: private_dir)
programs = [
  executable('trace-run', 'launcher/main.cpp', dependencies: launcher_dep, install: true),
  executable('trace-merge', 'output/merge/main.cpp', dependencies: merge_dep, install: true),
  executable('trace-report', 'report/main.cpp', dependencies: report_dep, install: true),
]

subdir('packaging')
subdir('examples')
subdir('bench')
if get_option('tests').allowed()
  subdir('test')
endif
