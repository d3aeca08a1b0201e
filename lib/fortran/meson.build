have_fortran = add_languages('fortran', native: false, required: get_option('fortran'))
if not have_fortran
  subdir_done()
endif

occa_c_headers = []
foreach name : ['types', 'base', 'device', 'dtype', 'io', 'json', 'kernel', 'memory', 'memoryPool', 'scope', 'stream',
                'experimental/kernelBuilder']
  occa_c_headers += files(meson.project_source_root() / 'include/occa/c' / name + '.h')
endforeach

# The source is installed too, since a compiled module suits only the compiler that made it.
fortran_source = custom_target(
  input: ['generate.py', 'occa.f90.in', occa_c_headers],
  output: 'occa.f90',
  command: [python, '@INPUT0@', '@INPUT1@', '@OUTPUT@', occa_c_headers],
  install: true,
  install_dir: get_option('includedir'),
)
libocca_fortran = shared_library('occa_fortran', fortran_source,
  dependencies: [exports, occa_dep],
  version: meson.project_version(),
  install: true,
  install_rpath: '$ORIGIN',
)
# Meson leaves the modules in the library's private folder.
custom_target(
  input: libocca_fortran,
  output: ['occa.mod', 'occa_types.mod'],
  command: ['cp', '@INPUT@.p/occa.mod', '@INPUT@.p/occa_types.mod', '@OUTDIR@'],
  install: true,
  install_dir: get_option('includedir'),
)

subdir('okl')
