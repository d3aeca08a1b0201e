example_sources = {
  'axpy': ['axpy.c'],
  'diffusion': ['diffusion.c'],
  'axpy_dot': ['axpy_dot.c'],
  'channel': ['channel.c'],
  'compaction': ['compaction.c'],
  'faults': ['faults.c'],
  'gemm': ['gemm.c'],
  'heat': ['heat.c'],
  'interference': ['interference.c'],
  'poisson': ['poisson.c', 'hex_mesh.c'],
  'reduction': ['reduction.c'],
  'statistics': ['statistics.c'],
  'tiles': ['tiles.c'],
  'transpose': ['transpose.c'],
  'vector_add': ['vector_add.c'],
  'wave': ['wave.c'],
}

# Only this example and some tests use MPI; libokl never does.
mpi = dependency('mpi', language: 'c', required: get_option('mpi')).as_system()
if mpi.found()
  example_sources += {'halo': ['halo.c']}
endif

examples = []
foreach name, sources : example_sources
  examples += executable(name, sources,
    c_args: '-DKERNEL_DIR="@0@"'.format(source_dir / 'examples'),
    dependencies: [okl_dep, math] + (name == 'halo' ? [mpi] : []),
  )
endforeach
if have_fortran
  foreach name : ['axpy_dot', 'jacobi']
    examples += executable(name + '_fortran', name + '.f90', link_with: libokl_fortran)
  endforeach
endif
