interposers += static_library('regions', 'api.cpp', 'compiled.cpp', 'names.cpp', 'regions.cpp',
                              'symbol_table.cpp', kwargs: injected)
