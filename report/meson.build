report_dependencies = [journal_dep, crew_dep, cube_dep, filter_dep, sqlite_dep, table_dep, archive_dep]

subdir('html')

report_sources = files(
  'command_line.cpp', 'input.cpp', 'report.cpp',

  'reading/archive.cpp', 'reading/call_paths.cpp', 'reading/decoder.cpp',
  'reading/definitions.cpp', 'reading/event_files.cpp', 'reading/event_text.cpp',
  'reading/frames.cpp', 'reading/global_definitions.cpp', 'reading/pass.cpp', 'reading/plan.cpp',
  'reading/replay.cpp', 'reading/scan.cpp', 'reading/shard.cpp', 'reading/shard_pool.cpp',
  'reading/sources.cpp', 'reading/spool.cpp', 'reading/trace.cpp', 'reading/view.cpp',

  'profile/calls.cpp', 'profile/files.cpp', 'profile/from_trace.cpp', 'profile/locks.cpp',
  'profile/memory.cpp', 'profile/profile.cpp', 'profile/site.cpp', 'profile/tally.cpp',

  'analysis/accounts.cpp', 'analysis/analysis.cpp', 'analysis/blame.cpp', 'analysis/bookkeeper.cpp',
  'analysis/collectives.cpp', 'analysis/critical_path.cpp', 'analysis/history.cpp',
  'analysis/messages.cpp', 'analysis/sampled_functions.cpp', 'analysis/traffic.cpp',
  'analysis/wait_scan.cpp', 'analysis/wait_state.cpp', 'analysis/waits.cpp',

  'verdict/efficiencies.cpp', 'verdict/findings.cpp', 'verdict/sheet_from_profile.cpp',
  'verdict/summary.cpp', 'verdict/time_sheet.cpp', 'verdict/verdict.cpp',
  'verdict/busiest_function.cpp', 'verdict/helper_threads.cpp', 'verdict/wait_findings.cpp',
  'verdict/shared_processors.cpp',

  'openmp/constructs.cpp', 'openmp/openmp.cpp', 'verdict/openmp_findings.cpp',

  'tables/compare.cpp', 'tables/critical_path.cpp', 'tables/place.cpp', 'tables/ranks.cpp',
  'tables/trace.cpp', 'tables/traffic.cpp', 'tables/waits.cpp',

  'score/cube_values.cpp', 'score/score.cpp', 'score/score_text.cpp', 'score/scores.cpp',
  'score/sizes.cpp', 'score/source.cpp',

  'stacks/folded.cpp', 'stacks/function_tree.cpp', 'stacks/hotspots.cpp', 'stacks/in_profile.cpp',
  'stacks/in_trace.cpp', 'stacks/stacks.cpp', 'stacks/tree.cpp',

  'export/plain_definitions.cpp', 'export/plain_events.cpp', 'export/plain_otf2.cpp',
  'scene/counters.cpp', 'scene/labels.cpp', 'scene/launches.cpp', 'scene/scene_reader.cpp',
  'scene/slicer.cpp',

  'export/arguments.cpp', 'export/chrome.cpp', 'export/perfetto.cpp', 'export/target.cpp',
  'export/export.cpp', 'export/nsys_tables.cpp', 'export/sqlite.cpp',

  'gpu/choice.cpp', 'gpu/devices.cpp', 'gpu/gaps.cpp', 'gpu/kernel_exec.cpp', 'gpu/launches.cpp',
  'gpu/listing.cpp', 'gpu/matrix.cpp', 'gpu/operations.cpp', 'gpu/span.cpp', 'gpu/statistics.cpp',
  'gpu/summaries.cpp', 'gpu/sums.cpp',
)

report_dep = declare_dependency(
  dependencies: report_dependencies,
  link_with: [static_library('report', report_sources, dependencies: report_dependencies),
              html_libraries],
)
