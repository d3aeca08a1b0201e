runtime_sources = files(
  'core/error.c',
)

libokl = shared_library('okl', runtime_sources,
  c_args: '-DOKL_LIBRARY_VERSION="@0@"'.format(meson.project_version()),
  include_directories: [root_include, public_include],
  link_with: compiler,
  dependencies: [math, threads],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
okl_dep = declare_dependency(link_with: libokl, include_directories: public_include)
pkgconfig.generate(libokl, description: 'Builds OKL kernels at run time and launches them')
