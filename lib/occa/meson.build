libocca = shared_library('occa',
  'base.c', 'builder.c', 'building.c', 'cli.c', 'device.c', 'dtype.c', 'hash.c', 'io.c', 'json.c', 'kernel.c',
  'memory.c', 'opening.c', 'output.c', 'pool.c', 'scope.c', 'stream.c', 'types.c', 'unwrap.c',
  include_directories: root_include,
  dependencies: [exports, okl_dep, dependency('libxxhash'), threads],
  gnu_symbol_visibility: 'hidden',
  # The name libocca.so is left for the linker script in packaging/.
  name_suffix: library_suffix,
  install: true,
  install_rpath: '$ORIGIN',
)
occa_dep = declare_dependency(link_with: libocca, dependencies: okl_dep)
