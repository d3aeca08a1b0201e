# Descriptors differ between compilers, so the C side takes their header from the Fortran compiler.
fc = meson.get_compiler('fortran')
resources = run_command(fc.cmd_array(), fc.get_id() == 'gcc' ? '-print-file-name=' : '-print-resource-dir', check: true)
configure_file(
  input: resources.stdout().strip() / 'include/ISO_Fortran_binding.h',
  output: 'ISO_Fortran_binding.h',
  command: ['cp', '@INPUT@', '@OUTPUT@'],
)

foreach part : ['names', 'procedures']
  configure_file(
    input: 'mirrors.py',
    output: 'mirror_@0@.inc'.format(part),
    command: [python, '@INPUT@', part],
    capture: true,
  )
endforeach

# It comes with GCC, and gives messages the line of the user's call.
backtrace = cc.find_library('backtrace', has_headers: 'backtrace.h', required: false)

libokl_fortran = shared_library('okl_fortran',
  'okl.f90', 'actuals.c', 'arrays.c', 'calls.c', 'errors.c', 'handles.c', 'inquiries.c', 'linalg.c', 'names.c',
  'natives.c', 'text.c', 'views.c',
  c_args: ['-fvisibility=hidden'] + (backtrace.found() ? ['-DOKL_HAS_BACKTRACE'] : []),
  include_directories: root_include,
  dependencies: [exports, okl_dep, threads, backtrace],
  link_language: 'fortran',
  link_args: '-Wl,-z,nodelete', # Threads hold its destructor.
  override_options: 'fortran_std=f2018',
  version: meson.project_version(),
  install: true,
  install_rpath: '$ORIGIN',
)
# pkg-config drops -I/usr/include, where Fortran compilers do not look. So the module has a folder of its own.
custom_target(
  input: libokl_fortran,
  output: 'okl.mod',
  command: ['cp', '@INPUT@.p/okl.mod', '@OUTDIR@'],
  install: true,
  install_dir: get_option('includedir') / 'okl/fortran',
)
