example_sources = {
  'poisson': ['poisson.c', 'hex_mesh.c'],
  'reduction': ['reduction.c'],
  'vector_add': ['vector_add.c'],
  'wave': ['wave.c'],
}

examples = []
foreach name, sources : example_sources
  examples += executable(name, sources,
    c_args: '-DKERNEL_DIR="@0@"'.format(meson.current_source_dir()),
    dependencies: [okl_dep, math],
  )
endforeach
examples_dir = meson.current_build_dir()
