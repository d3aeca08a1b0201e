runtime_sources = files(
  'backends/cpu/backend.c',
  'backends/cpu/external.c',
  'backends/cpu/host.c',
  'backends/cpu/in_process.c',
  'backends/cpu/native.c',
  'backends/cpu/program.c',
  'backends/cpu/run.c',
  'backends/cpu/storage.c',
  'backends/cpu/target.c',
  'backends/driver/cuda.c',
  'backends/driver/device.c',
  'backends/driver/hip.c',
  'backends/driver/memory.c',
  'backends/driver/program.c',
  'backends/driver/rtc.c',
  'backends/driver/stream.c',
  'backends/gpu/binary.c',
  'backends/gpu/device.c',
  'backends/gpu/grid.c',
  'backends/gpu/library.c',
  'backends/gpu/native.c',
  'backends/gpu/options.c',
  'backends/opencl/device.c',
  'backends/opencl/launch.c',
  'backends/opencl/memory.c',
  'backends/opencl/program.c',
  'backends/opencl/stream.c',
  'cache/cache.c',
  'core/build.c',
  'core/copy.c',
  'core/device.c',
  'core/dtype.c',
  'core/error.c',
  'core/event.c',
  'core/file.c',
  'core/flags.c',
  'core/json.c',
  'core/json_number.c',
  'core/json_parse.c',
  'core/json_print.c',
  'core/kernel.c',
  'core/launch.c',
  'core/listing.c',
  'core/memory.c',
  'core/pool.c',
  'core/properties.c',
  'core/request.c',
  'core/search.c',
  'core/stream.c',
)

dl = cc.find_library('dl')

# libokl looks for the plug-in in its own folder, here and when installed.
subdir('backends/clang')
if have_clang
  shared_module('okl-clang', 'backends/clang/plugin.cpp',
    include_directories: root_include,
    dependencies: [clang_dep, dl],
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_sanitize=none', 'b_coverage=false', 'b_lto=false', 'debug=false', 'optimization=1'],
    install: true,
  )
endif

libokl = shared_library('okl', runtime_sources,
  c_args: [
    '-DOKL_LIBRARY_VERSION="@0@"'.format(meson.project_version()),
    '-DOKL_CLANG_VERSION="@0@"'.format(clang_version),
  ],
  include_directories: [root_include, public_include],
  link_with: compiler,
  # It is never unloaded, since threads hold its destructors; and a first build or launch binds no symbols.
  link_args: '-Wl,-z,nodelete,-z,now,-Bsymbolic-functions',
  dependencies: [
    dependency('libcjson'),
    dependency('libxxhash'),
    dependency('openmp', language: 'c', required: get_option('openmp')),
    dl,
    math,
    threads,
  ],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
okl_dep = declare_dependency(link_with: libokl, include_directories: public_include)
pkgconfig.generate(
  name: 'okl',
  description: 'Builds OKL kernels at run time and launches them',
  libraries: ['-L${libdir}', '-lokl'],
)
