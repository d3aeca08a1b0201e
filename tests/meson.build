subdir('crowd')
subdir('profiled')
subdir('random')

criterion = dependency('criterion', required: get_option('tests'))
if not criterion.found()
  subdir_done()
endif

subdir('mock')
subdir('scarcity')

support = static_library('test-support', 'support/gpu.c', 'support/support.c', 'support/kernels.c',
  c_args: '-DHAVE_CLANG_PLUGIN=@0@'.format(have_clang.to_int()),
  include_directories: root_include,
  dependencies: [okl_dep, criterion],
)
support_dep = declare_dependency(
  compile_args: '-DSOURCE_DIR="@0@"'.format(source_dir),
  link_whole: support,
  include_directories: root_include,
  dependencies: [okl_dep, occa_dep, criterion, dl, math, threads],
)

# One program for each topic, from TOPIC.c.
topics = [
  'arithmetic',
  'array_formulas',
  'array_operations',
  'array_random',
  'array_values',
  'arrays',
  'atomics',
  'background',
  'blas',
  'bundle_command',
  'bundle_format',
  'bundles',
  'c_language',
  'cache',
  'cache_care',
  'cache_faults',
  'check_command',
  'checking',
  'checking_random',
  'collectives',
  'comparing',
  'complex_math',
  'complex_numbers',
  'cpp_language',
  'debugging',
  'devices',
  'editors',
  'examples',
  'exports',
  'fft',
  'fortran',
  'fortran_module',
  'gpu_compilers',
  'gpu_devices',
  'gpu_driver',
  'gpu_headers',
  'gpu_linalg',
  'gpu_lowering',
  'graphs',
  'host_code',
  'interop',
  'json',
  'kernel_layouts',
  'launch',
  'layers',
  'layout_laws',
  'layouts',
  'limits',
  'lu',
  'man_pages',
  'matrix_units',
  'meanings',
  'memo',
  'memory',
  'math',
  'messages',
  'metal',
  'names',
  'native_kernels',
  'occa_c',
  'occa_dtypes',
  'occa_inline',
  'okl_command',
  'out_of_memory',
  'parallel_for',
  'parallel_for_random',
  'parallel_loops',
  'pools',
  'preprocessor',
  'printing',
  'profiling',
  'properties',
  'random_kernels',
  'reductions',
  'run_command',
  'shared_sizes',
  'short_floats',
  'source_errors',
  'specialize',
  'storage',
  'streams',
  'sycl',
  'teams',
  'threads',
  'tiles',
  'translate_command',
  'tuning',
  'tuning_file',
  'vector_accesses',
  'vector_exclusives',
  'vector_form',
  'vector_loops',
  'vector_rows',
]

used_by_tests = [crowd, profiled, occa_translate, okl_command, random_kernels, scarcity, examples, mocks, man_pages]
if have_fortran
  used_by_tests += executable('fortran_program', 'fortran_program.f90',
    link_with: libocca_fortran,
    dependencies: occa_dep,
  )
  used_by_tests += executable('fortran_module_program', 'fortran_module_program.f90',
    fortran_args: ['-Wno-compare-reals', '-g'],
    link_with: libokl_fortran,
    override_options: ['fortran_std=f2018', 'optimization=0'],
  )
endif
# Tests are quick to run and slow to compile, so they are not optimised. A topic's own program is linked on demand.
all_objects = []
foreach topic : topics
  program = executable(topic, topic + '.c',
    build_by_default: false,
    dependencies: support_dep,
    override_options: 'optimization=0',
  )
  all_objects += program.extract_all_objects(recursive: false)
endforeach

# The tests of occa.hpp count calls of operator new.
cpp_link_args = []
if add_languages('cpp', native: false, required: get_option('tests'))
  cpp_link_args = '-Wl,--wrap=_Znwm'
  program = executable('occa_cpp', 'occa_cpp.cpp', 'occa_cpp_bytes.cpp',
    build_by_default: false,
    cpp_args: '-Wshadow',
    # Or `#include <memory>` would find the test program of that name.
    implicit_include_directories: false,
    link_args: cpp_link_args,
    dependencies: support_dep,
    override_options: 'optimization=0',
  )
  all_objects += program.extract_all_objects(recursive: false)
endif

# Every topic in one program, with one summary. scripts/test runs it.
all_topics = executable('all-topics', objects: all_objects, link_args: cpp_link_args, dependencies: support_dep)
test('all-topics', all_topics, depends: used_by_tests, timeout: 3600)
