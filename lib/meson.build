runtime_sources = files(
  'backends/cpu/backend.c',
  'backends/cpu/check/launch.c',
  'backends/cpu/check/objects.c',
  'backends/cpu/check/report.c',
  'backends/cpu/check/shadow.c',
  'backends/cpu/check/turns.c',
  'backends/cpu/crew.c',
  'backends/cpu/external.c',
  'backends/cpu/foreign.c',
  'backends/cpu/host.c',
  'backends/cpu/in_process.c',
  'backends/cpu/liberties.c',
  'backends/cpu/native.c',
  'backends/cpu/native_files.c',
  'backends/cpu/program.c',
  'backends/cpu/replay.c',
  'backends/cpu/run.c',
  'backends/cpu/storage.c',
  'backends/cpu/target.c',
  'backends/cpu/team.c',
  'backends/driver/cuda.c',
  'backends/driver/device.c',
  'backends/driver/graph.c',
  'backends/driver/hip.c',
  'backends/driver/memory.c',
  'backends/driver/program.c',
  'backends/driver/rtc.c',
  'backends/driver/stream.c',
  'backends/gpu/binary.c',
  'backends/gpu/device.c',
  'backends/gpu/grid.c',
  'backends/gpu/native.c',
  'backends/gpu/options.c',
  'backends/opencl/device.c',
  'backends/opencl/launch.c',
  'backends/opencl/memory.c',
  'backends/opencl/program.c',
  'backends/opencl/stream.c',
  'base/cores.c',
  'base/error.c',
  'base/file.c',
  'base/library.c',
  'base/path.c',
  'base/surroundings.c',
  'base/workers.c',
  'bundle/answers.c',
  'bundle/attach.c',
  'bundle/binaries.c',
  'bundle/bundle.c',
  'bundle/capture.c',
  'bundle/exchange.c',
  'bundle/fetch.c',
  'bundle/fill.c',
  'bundle/format.c',
  'bundle/inline.c',
  'bundle/match.c',
  'bundle/records.c',
  'bundle/store.c',
  'bundle/team.c',
  'cache/care.c',
  'cache/entry.c',
  'cache/folder.c',
  'cache/once.c',
  'core/binary.c',
  'core/build.c',
  'core/checking.c',
  'core/copy.c',
  'core/device.c',
  'core/dtype.c',
  'core/event.c',
  'core/flags.c',
  'core/includes.c',
  'core/json.c',
  'core/json_number.c',
  'core/json_parse.c',
  'core/json_print.c',
  'core/keep.c',
  'core/kernel.c',
  'core/launch.c',
  'core/memo.c',
  'core/memory.c',
  'core/module.c',
  'core/pool.c',
  'core/properties.c',
  'core/recorder.c',
  'core/request.c',
  'core/search.c',
  'core/spans.c',
  'core/stream.c',
  'core/variants.c',
  'core/workspace.c',
  'graph/change.c',
  'graph/record.c',
  'graph/replay.c',
  'layout/arrays.c',
  'layout/functions.c',
  'layout/picture.c',
  'layout/values.c',
  'orders/kernel.c',
  'orders/listing.c',
  'orders/precompile.c',
  'profile/profile.c',
  'profile/table.c',
  'profile/trace.c',
  'tune/compare.c',
  'tune/identity.c',
  'tune/job.c',
  'tune/results.c',
  'tune/search.c',
  'tune/trial.c',
  'tune/tune.c',
)

subdir('array')
subdir('linalg')

dl = cc.find_library('dl')

# Not dependency('openmp'), which refuses any version of OpenMP that is newer than Meson is.
links_openmp = cc.links('#include <omp.h>\nint main(void) { return omp_get_num_places(); }',
  args: '-fopenmp',
  name: 'OpenMP',
)
have_openmp = get_option('openmp').require(links_openmp, error_message: 'the C compiler cannot link with -fopenmp').allowed()
openmp = have_openmp ? declare_dependency(compile_args: '-fopenmp', link_args: '-fopenmp') : []

library_dir = is_wheel ? python.get_install_dir(pure: false) / 'okl' : get_option('libdir')

# libokl looks for the plug-in in its own folder, here and when installed.
subdir('backends/clang')
plugins = []
if have_clang
  plugins += shared_module('okl-clang', 'backends/clang/plugin.cpp',
    include_directories: root_include,
    dependencies: [clang_dep, dl],
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_sanitize=none', 'b_coverage=false', 'b_lto=false', 'debug=false', 'optimization=1'],
    install: true,
    install_dir: library_dir,
  )
endif

subdir('backends/sycl')
if have_sycl
  plugins += shared_module('okl-sycl', 'backends/sycl/plugin.cpp',
    include_directories: [root_include, public_include],
    dependencies: [exports, sycl_dep],
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_sanitize=none', 'b_coverage=false', 'debug=false', 'optimization=2'],
    install: true,
    install_dir: library_dir,
  )
endif

# A wheel's copy has a name of its own, or one on LD_LIBRARY_PATH would be loaded in its place.
libokl = shared_library(is_wheel ? 'okl-python' : 'okl', runtime_sources,
  c_args: [
    '-DOKL_LIBRARY_VERSION="@0@"'.format(meson.project_version()),
    '-DOKL_CLANG_VERSION="@0@"'.format(clang_version),
  ],
  include_directories: [root_include, public_include],
  link_with: compiler,
  # It is never unloaded, since threads hold its destructors; and a first build or launch binds no symbols.
  # core/memo.c reads the build ID.
  link_args: '-Wl,-z,nodelete,-z,now,-Bsymbolic-functions,--build-id',
  link_depends: plugins, # So that building only a program builds them too.
  dependencies: [
    exports,
    dependency('libcjson'),
    dependency('libxxhash'),
    openmp,
    dl,
    math,
    threads,
  ],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: library_dir,
  # A wheel cannot hold the links that come with a version.
  kwargs: is_wheel ? {} : {'version': meson.project_version()},
)
okl_dep = declare_dependency(link_with: libokl, include_directories: public_include)
