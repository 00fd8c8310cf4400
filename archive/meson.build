otf2_dep = dependency('otf2', version: '>=3.0')

archive_dep = declare_dependency(
  dependencies: otf2_dep,
  link_with: static_library('archive', 'archive.cpp',
                            dependencies: [journal_dep, support_dep, otf2_dep]),
)
