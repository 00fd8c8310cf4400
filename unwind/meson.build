symbolizer_libraries = [dependency('libdw'), dependency('libelf'), dependency('zlib'),
                        dependency('fmt'), cpp.find_library('dl', required: false)]
symbolizer_dep = declare_dependency(
  include_directories: root,
  dependencies: symbolizer_libraries,
  link_with: static_library(
    'symbolizer',
    files('symbolizer.cpp', 'symbols/debug_files.cpp', 'symbols/debug_info.cpp',
          'symbols/elf_file.cpp', 'symbols/entries.cpp', 'symbols/function_table.cpp',
          'symbols/names.cpp'),
    include_directories: root,
    dependencies: symbolizer_libraries,
  ),
)

# Of libdw this takes only the constants in dwarf.h.
capture_sources = files('capture.cpp', 'frames/expression.cpp', 'frames/instructions.cpp',
                        'frames/memory.cpp', 'frames/modules.cpp', 'frames/table.cpp')
capture_lib = static_library(
  'capture', capture_sources,
  dependencies: dependency('libdw').partial_dependency(compile_args: true, includes: true),
  kwargs: injected,
)

interposers += [
  capture_lib,
  static_library(
    'sampler',
    'sampler/call_paths.cpp', 'sampler/origin.cpp', 'sampler/paths.cpp', 'sampler/sampler.cpp', 'sampler/signal_stack.cpp',
    'sampler/timer.cpp',
    kwargs: injected,
  ),
  static_library(
    'python-frames',
    'python/code.cpp', 'python/interpreter.cpp', 'python/line_table.cpp', 'python/lines.cpp',
    'python/sites.cpp', 'python/stack.cpp',
    kwargs: injected,
  ),
]
