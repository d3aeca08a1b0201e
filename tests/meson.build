subdir('random')

criterion = dependency('criterion', required: get_option('tests'))
if not criterion.found()
  subdir_done()
endif

support = static_library('test-support', 'support/support.c', 'support/kernels.c',
  c_args: '-DHAVE_CLANG_PLUGIN=@0@'.format(have_clang.to_int()),
  include_directories: root_include,
  dependencies: [okl_dep, criterion],
)
support_dep = declare_dependency(
  compile_args: [
    '-DOCCA_TRANSLATE="@0@"'.format(occa_translate.full_path()),
    '-DRANDOM_KERNELS="@0@"'.format(random_kernels.full_path()),
    '-DEXAMPLES_DIR="@0@"'.format(examples_dir),
  ],
  link_whole: support,
  include_directories: root_include,
  dependencies: [okl_dep, occa_dep, criterion, math, threads],
)

# One program for each topic, from TOPIC.c.
topics = [
  'arithmetic',
  'atomics',
  'c_language',
  'cache',
  'devices',
  'examples',
  'host_code',
  'json',
  'launch',
  'limits',
  'meanings',
  'memory',
  'math',
  'messages',
  'names',
  'occa_c',
  'parallel_loops',
  'preprocessor',
  'printing',
  'properties',
  'random_kernels',
  'source_errors',
  'storage',
  'tiles',
  'translate_command',
  'vector_form',
]

all_objects = []
foreach topic : topics
  program = executable(topic, topic + '.c', dependencies: support_dep)
  test(topic, program, args: '--jobs=1', depends: [occa_translate, random_kernels, examples], timeout: 600)
  all_objects += program.extract_all_objects(recursive: false)
endforeach

# Every topic in one program, with one summary. scripts/test runs it.
executable('all-topics', objects: all_objects, dependencies: support_dep)
