# One static library for each API; the injected library takes them whole.
interposers = []

interposers += static_library('libc-wrapper', 'libc_wrapper.cpp', kwargs: injected)
subdir('process')
subdir('io')
subdir('osrt')
subdir('mpi')
subdir('memory')
subdir('pthread')
subdir('regions')
subdir('python')
subdir('openmp')
