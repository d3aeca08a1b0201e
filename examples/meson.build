example_sources = {
  'poisson': ['poisson.c', 'hex_mesh.c'],
  'reduction': ['reduction.c'],
  'vector_add': ['vector_add.c'],
  'wave': ['wave.c'],
}

examples = []
foreach name, sources : example_sources
  examples += executable(name, sources,
    c_args: '-DKERNEL_DIR="@0@"'.format(source_dir / 'examples'),
    dependencies: [okl_dep, math],
  )
endforeach
