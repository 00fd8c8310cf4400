# A back end needs only an MPI's mpi.h, which its compiler wrapper finds.
mpi_compilers = []
foreach name : get_option('mpicc')
  mpi_compilers += find_program(name)
endforeach
foreach name : ['mpicc', 'mpicc.openmpi', 'mpicc.mpich']
  mpi_compilers += find_program(name, required: false)
endforeach

mpi_folders = {}
mpi_seen = []
foreach compiler : mpi_compilers
  if compiler.found()
    probe = run_command(python, files('find_header.py'), compiler.full_path(), cpp.cmd_array(), check: false)
    found = probe.stdout().strip().split('\n')
    if probe.returncode() != 0
      warning('No back end for', compiler.full_path() + ':', probe.stderr().strip())
    elif found[0] not in mpi_seen
      mpi_seen += found[0]
      folders = []
      foreach index : range(1, found.length())
        folders += found[index]
      endforeach
      mpi_folders += {found[0]: folders}
    endif
  endif
endforeach
summary('MPI back ends', mpi_seen.length() > 0 ? mpi_seen : 'none: install an MPI, or set -Dmpicc')
if mpi_seen.length() == 0
  subdir_done()
endif

generator_arguments = []
generated_names = ['mpi_functions.inc', 'mpi_exports.inc']
foreach word : meson.get_compiler('c').cmd_array()
  generator_arguments += '--compiler=' + word
endforeach
foreach name, folders : mpi_folders
  generator_arguments += ['--mpi', name, folders]
  generated_names += f'mpi_@name@.inc'
endforeach
mpi_generated = custom_target(
  'mpi-wrappers',
  input: ['generate.py', 'functions.txt'],
  output: generated_names,
  command: [python, '@INPUT0@', '--rules', '@INPUT1@', '--output', '@OUTDIR@', generator_arguments],
)

interposers += static_library(
  'mpi', mpi_generated, 'absent.cpp', 'dispatch.cpp', 'fortran.cpp', 'objects.cpp', 'requests.cpp',
  'skipped.cpp',
  kwargs: injected,
)
# Thousands of thin functions: their debug information would double the build's time and size.
thin_options = injected_options + ['debug=false']
interposers += static_library('mpi-exports', mpi_generated, 'exports.cpp',
                              kwargs: injected + {'override_options': thin_options})

foreach name, folders : mpi_folders
  arguments = [f'-DTRACE_RUN_BACKEND=@name@',
               f'-DTRACE_RUN_BACKEND_FUNCTIONS="interpose/mpi/mpi_@name@.inc"']
  foreach folder : folders
    arguments += '-isystem' + folder
  endforeach
  interposers += static_library(
    'mpi-' + name, mpi_generated, 'backend/backend.cpp',
    kwargs: injected + {'cpp_args': injected_arguments + arguments, 'override_options': thin_options},
  )
endforeach
