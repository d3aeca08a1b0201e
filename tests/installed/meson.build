# An application's build, to which scripts/test-release adds subprojects/okl.wrap.
project('application', 'c', 'fortran')

okl = dependency('okl', version: '>= 0.1', fallback: 'okl')
occa = dependency('occa', version: '>= 2.0')
find_program('okl')

executable('axpy', 'axpy.c', dependencies: okl, install: true, install_rpath: '$ORIGIN/..' / get_option('libdir'))
executable('in_c', 'main.c', dependencies: occa)
executable('in_fortran', 'fortran_program.f90', dependencies: occa)
executable('with_module_okl', 'axpy_dot.f90', dependencies: dependency('okl-fortran'))
