subdir('clock_fit')

convert_dependencies = [journal_dep, support_dep, archive_dep, dependency('zlib')]
convert_dep = declare_dependency(
  dependencies: convert_dependencies,
  link_with: static_library(
    'convert',
    'communicators.cpp', 'named_paths.cpp', 'summary_file.cpp',
    'convert/admission.cpp', 'convert/census.cpp', 'convert/constructs.cpp', 'convert/contexts.cpp',
    'convert/conversion.cpp', 'convert/dictionary.cpp', 'convert/draft.cpp',
    'convert/journal_files.cpp', 'convert/lane.cpp', 'convert/part.cpp', 'convert/path_tree.cpp',
    'convert/sequencer.cpp', 'convert/stamps.cpp', 'convert/stream.cpp',
    'convert/stream_openmp.cpp', 'convert/thread_paths.cpp', 'convert/timers.cpp',
    'convert/translator.cpp', 'convert/translator_io.cpp', 'convert/translator_mpi.cpp',
    'gpu/devices.cpp', 'gpu/range_lanes.cpp', 'gpu/translation.cpp', 'gpu/work_lanes.cpp',
    'otf2/catalog.cpp', 'otf2/catalog_comms.cpp', 'otf2/catalog_teams.cpp',
    'otf2/context_definitions.cpp', 'otf2/definitions.cpp', 'otf2/gpu_catalog.cpp',
    'otf2/local_definitions.cpp',
    dependencies: convert_dependencies,
    cpp_args: '-fno-jump-tables',  # for the reason in convert/visit.hpp
  ),
)

merge_dependencies = [convert_dep, clock_fit_dep, crew_dep, cube_dep, symbolizer_dep, sqlite_dep, table_dep]
merge_dep = declare_dependency(
  dependencies: merge_dependencies,
  link_with: static_library(
    'merge',
    'merge/assemble.cpp', 'merge/catch_up.cpp', 'merge/closing.cpp', 'merge/gather.cpp',
    'merge/location_files.cpp', 'merge/losses.cpp', 'merge/precedences.cpp', 'merge/profile_writer.cpp',
    'merge/result_folder.cpp', 'merge/roster.cpp', 'merge/run.cpp', 'merge/standings.cpp',
    'merge/status.cpp', 'merge/timeline.cpp', 'merge/trims.cpp',
    dependencies: merge_dependencies,
  ),
)

writer_sources = files('writer/follower.cpp', 'writer/main.cpp', 'writer/watch.cpp')
