interposers += static_library('python-calls', 'api.cpp', 'evaluator.cpp', 'functions.cpp',
                              'monitor.cpp', 'start.cpp', kwargs: injected)
