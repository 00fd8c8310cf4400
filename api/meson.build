# In a folder of their own, because pkg-config drops -I/usr/include, which Fortran does not search.
install_headers('trace_run.h', 'trace_run.f90', subdir: 'trace-run')
python_api_dir = get_option('datadir') / 'trace-run' / 'python'
install_data('trace_run.py', install_dir: python_api_dir)

pkgconfig_dir = get_option('datadir') / 'pkgconfig'
way_up = []
foreach folder : pkgconfig_dir.split('/')
  way_up += '..'
endforeach
configure_file(
  input: 'trace-run.pc.in',
  output: 'trace-run.pc',
  configuration: {'UP': '/'.join(way_up), 'INCLUDEDIR': get_option('includedir'),
                  'PYTHONDIR': python_api_dir, 'VERSION': meson.project_version()},
  install_dir: pkgconfig_dir,
)
