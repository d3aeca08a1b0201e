# Built only on request, from its own instrumented copy of the compiler; see docs/testing.md.
if cc.get_id() == 'clang'
  fuzzing = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
  executable('translate', 'translate.c', compiler_sources,
    c_args: fuzzing,
    link_args: fuzzing,
    include_directories: root_include,
    dependencies: [math, threads],
    build_by_default: false,
  )
endif
