# Descriptors differ between compilers, so the C side takes their header from the Fortran compiler.
fc = meson.get_compiler('fortran')
resources = run_command(fc.cmd_array(), fc.get_id() == 'gcc' ? '-print-file-name=' : '-print-resource-dir', check: true)
headers = resources.stdout().strip() / 'include'
# Debian's GCC has libbacktrace there too, which gives messages the line of the user's call.
backtrace = cc.find_library('backtrace', required: false)
has_backtrace = backtrace.found() and fs.is_file(headers / 'backtrace.h')
foreach name : ['ISO_Fortran_binding.h'] + (has_backtrace ? ['backtrace.h'] : [])
  configure_file(input: headers / name, output: name, command: ['cp', '@INPUT@', '@OUTPUT@'])
endforeach

foreach part : ['names', 'procedures']
  configure_file(
    input: 'mirrors.py',
    output: 'mirror_@0@.inc'.format(part),
    command: [python, '@INPUT@', part],
    capture: true,
  )
endforeach

libokl_fortran = shared_library('okl_fortran',
  'okl.f90', 'actuals.c', 'arrays.c', 'calls.c', 'errors.c', 'handles.c', 'inquiries.c', 'linalg.c', 'names.c',
  'natives.c', 'text.c', 'views.c',
  c_args: ['-fvisibility=hidden'] + (has_backtrace ? ['-DOKL_HAS_BACKTRACE'] : []),
  include_directories: root_include,
  dependencies: [exports, okl_dep, threads] + (has_backtrace ? [backtrace] : []),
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
