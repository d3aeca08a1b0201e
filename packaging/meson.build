# How builds find an installed tree: with CMake, and in each way that those written for OCCA do.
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
configure_file(input: 'OCCAConfig.cmake.in', output: 'OCCAConfig.cmake', configuration: facts,
  install_dir: libdir / 'cmake/OCCA',
)
configure_file(input: 'oklConfig.cmake.in', output: 'oklConfig.cmake', configuration: facts,
  install_dir: libdir / 'cmake/okl',
)
install_data('OCCAConfigVersion.cmake', install_dir: libdir / 'cmake/OCCA')
install_symlink('occa', pointing_to: 'okl', install_dir: get_option('bindir'))
pkgconfig.generate(
  name: 'occa',
  description: 'OCCA\'s interfaces, over libokl',
  version: '2.0.0',
  libraries: ['-L${libdir}', '-locca'],
)
