project('okl', 'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=c11', 'cpp_std=c++17', 'warning_level=2', 'buildtype=release', 'libdir=lib',
    'pkgconfig.relocatable=true',
    'werror=false', # Or a parent project's would apply.
  ],
)

cc = meson.get_compiler('c')
fs = import('fs')
pkgconfig = import('pkgconfig')
add_project_arguments('-D_GNU_SOURCE', '-Wshadow', language: 'c')

root_include = include_directories('.')
public_include = include_directories('include')
math = cc.find_library('m')
threads = dependency('threads')

# An installed tree can be moved: programs find the libraries relative to themselves.
bin_rpath = '$ORIGIN/..' / get_option('libdir')
library_suffix = 'so.' + meson.project_version().split('.')[0]

export_list = meson.current_source_dir() / 'packaging/exports.map'
exports = declare_dependency(link_args: '-Wl,--version-script=' + export_list)

source_dir = get_option('source_dir') != '' ? get_option('source_dir') : meson.project_source_root()

subdir('okl')
compiler = static_library('okl-compiler', compiler_sources,
  include_directories: root_include,
  dependencies: [math, threads],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

is_wheel = get_option('wheel')
python = import('python').find_installation()

subdir('lib')
subdir('lib/python')
summary('Clang plug-in', have_clang ? clang_version : 'none, so an external compiler will build CPU kernels')
if is_wheel
  subdir_done()
endif
subdir('include')
subdir('lib/occa')
subdir('lib/fortran')
subdir('bin')
subdir('packaging')
summary({'OpenMP mode': have_openmp, 'Fortran modules': have_fortran}, bool_yn: true)
if meson.is_subproject()
  subdir_done()
endif
subdir('man')
subdir('editors')
install_data('README.md', 'CHANGELOG.md', install_dir: get_option('datadir') / 'doc/okl')
install_subdir('docs', install_dir: get_option('datadir') / 'doc/okl')
subdir('bench')
subdir('examples')
if get_option('tests').allowed()
  subdir('tests')
endif
subdir('tests/fuzz')
