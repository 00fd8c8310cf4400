# Code that enters the traced process: it may need nothing but libc, and exports only what it marks.
injected_options = ['cpp_eh=none', 'cpp_rtti=false', 'b_sanitize=none', 'optimization=2', 'unity=off']
injected_arguments = ['-fno-threadsafe-statics', '-fasynchronous-unwind-tables', '-U_FORTIFY_SOURCE',
                      '-U_FILE_OFFSET_BITS', '-U_GLIBCXX_ASSERTIONS', '-ffunction-sections',
                      '-fdata-sections', '-fno-stack-protector', '-fno-plt',
                      # Pairs of fields in vector registers make the wrappers longer.
                      '-fno-tree-slp-vectorize']
injected = {
  'include_directories': root,
  'override_options': injected_options,
  'cpp_args': injected_arguments,
  'gnu_symbol_visibility': 'inlineshidden',
  'pic': true,
}

journal_injected_sources = files('appender.cpp', 'block.cpp', 'job.cpp', 'liveness.cpp', 'settings.cpp')

journal_dep = declare_dependency(
  include_directories: root,
  link_with: static_library('journal', journal_injected_sources, 'live_file.cpp', 'reader.cpp',
                            include_directories: root),
)
