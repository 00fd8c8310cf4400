as_a_user_builds = ['optimization=2', 'b_sanitize=none']
executable('probe', 'probe.c', include_directories: root, dependencies: default_mpi_dep,
           override_options: as_a_user_builds)
executable('make-journals', 'make_journals.cpp', dependencies: journal_dep)

# What GCC compiles runs on LLVM's runtime too.
foreach name, file : {'libgomp': ':libgomp.so.1', 'libomp': ':libomp.so.5'}
  if meson.get_compiler('c').links('int main(void) { return 0; }', args: ['-fopenmp', '-l' + file],
                                   name: name)
    executable('probe-' + name, 'probe.c', include_directories: root, dependencies: default_mpi_dep,
               c_args: '-fopenmp', link_args: '-l' + file, override_options: as_a_user_builds)
  endif
endforeach

libunwind = dependency('libunwind', required: false)
if libunwind.found()
  executable('unwinders', 'unwinders.cpp', link_with: capture_lib, include_directories: root,
             dependencies: [libunwind, dependency('threads')], build_by_default: false,
             override_options: ['optimization=2', 'debug=false', 'b_sanitize=none'])
endif
executable('make-trace', 'make_trace.c', dependencies: otf2_dep)
executable('interruptions', 'interruptions.c', override_options: ['optimization=2'])
executable('write-loop', 'write_loop.cpp', dependencies: [archive_dep, support_dep])
