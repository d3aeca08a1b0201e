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
  compile_args: '-DOCCA_TRANSLATE="@0@"'.format(occa_translate.full_path()),
  link_whole: support,
  include_directories: root_include,
  dependencies: [okl_dep, criterion, math, threads],
)

# One program for each topic, from TOPIC.c.
topics = [
  'cache',
  'devices',
  'host_code',
  'json',
  'launch',
  'limits',
  'memory',
  'messages',
  'preprocessor',
  'properties',
  'translate_command',
]

foreach topic : topics
  test(topic, executable(topic, topic + '.c', dependencies: support_dep), args: '--jobs=1',
    depends: occa_translate, timeout: 600)
endforeach
