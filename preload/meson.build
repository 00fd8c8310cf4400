preload_lib = static_library(
  'preload',
  journal_injected_sources,
  filter_injected_sources, 'filter.cpp', 'paths.cpp', 'pause.cpp',
  'call.cpp', 'clock.cpp', 'counting.cpp', 'exclusive.cpp', 'extra_stack.cpp', 'files.cpp', 'function.cpp', 'modules.cpp', 'process.cpp',
  'recording.cpp', 'sanitizers.cpp', 'sites.cpp', 'store.cpp', 'stream.cpp', 'surroundings.cpp', 'symbols.cpp',
  'signals.cpp', 'standstill.cpp', 'threads.cpp', 'variables.cpp', 'writer_process.cpp',
  kwargs: injected,
)
