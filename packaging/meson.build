# How other builds find libokl: with CMake, with pkg-config, as a subproject, and in each way that OCCA's users do.
libdir = get_option('libdir')
lib_to_prefix = []
foreach part : libdir.split('/')
  lib_to_prefix += '..'
endforeach

facts = {
  'version': meson.project_version(),
  'bindir': get_option('bindir'),
  'includedir': get_option('includedir'),
  'libdir': libdir,
  'lib_to_prefix': '/'.join(lib_to_prefix),
  'fortran_name': have_fortran ? 'occa_fortran' : '',
  'fortran_library': have_fortran ? 'libocca_fortran.' + library_suffix : '',
  'has_fortran': have_fortran ? 1 : 0,
  'suffix': library_suffix,
}
configure_file(input: 'libocca.so.in', output: 'libocca.so', configuration: facts, install_dir: libdir)
configure_file(input: 'modulefile.in', output: 'occa', configuration: facts, install_dir: 'modulefiles')
install_symlink('occa', pointing_to: 'okl', install_dir: get_option('bindir'))

occa_version = '2.0.0'
foreach name, version : {'okl': meson.project_version(), 'OCCA': occa_version}
  configure_file(input: name + 'Config.cmake.in', output: name + 'Config.cmake', configuration: facts,
    install_dir: libdir / 'cmake' / name,
  )
  configure_file(input: 'ConfigVersion.cmake.in', output: name + 'ConfigVersion.cmake',
    configuration: {'version': version},
    install_dir: libdir / 'cmake' / name,
  )
endforeach

pkgconfig.generate(
  name: 'okl',
  description: 'Builds OKL kernels at run time and launches them',
  libraries: ['-L${libdir}', '-lokl'],
)
meson.override_dependency('okl', okl_dep)
meson.override_find_program('okl', okl_command)

pkgconfig.generate(
  name: 'occa',
  description: 'OCCA\'s interfaces, over libokl',
  version: occa_version,
  libraries: ['-L${libdir}', '-locca'],
)
meson.override_dependency('occa', declare_dependency(
  dependencies: occa_dep,
  link_with: have_fortran ? libocca_fortran : [],
  version: occa_version,
))

if have_fortran
  pkgconfig.generate(
    name: 'okl-fortran',
    description: 'The Fortran module okl',
    subdirs: 'okl/fortran',
    libraries: ['-L${libdir}', '-lokl_fortran'],
  )
  meson.override_dependency('okl-fortran', declare_dependency(link_with: libokl_fortran))
endif
