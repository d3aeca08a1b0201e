executable('launch', 'launch.c', include_directories: root_include, dependencies: [okl_dep, occa_dep])
executable('bandwidth', 'bandwidth.c', include_directories: root_include, dependencies: okl_dep)
executable('cuda-launch', 'cuda_launch.c', include_directories: root_include, dependencies: [okl_dep, dl])
executable('translation', 'translation.c', include_directories: root_include, dependencies: okl_dep)
executable('tuning-time', 'tuning.c', include_directories: root_include, dependencies: okl_dep)
executable('startup-time', 'startup.c', dependencies: [occa_dep, math])
executable('cycles', 'cycles.c', include_directories: root_include, dependencies: okl_dep)
executable('reductions', 'reductions.c', include_directories: root_include, dependencies: okl_dep)
executable('collectives-speed', 'collectives.c', include_directories: root_include, dependencies: okl_dep)
executable('gemm-speed', 'gemm.c',
  c_args: '-DKERNEL_DIR="@0@"'.format(source_dir / 'examples'),
  include_directories: root_include,
  dependencies: [okl_dep, dl],
)
executable('graph', 'graph.c', include_directories: root_include, dependencies: okl_dep)
executable('types', 'types.c', include_directories: root_include, dependencies: okl_dep)
executable('array-speed', 'arrays.c', include_directories: root_include, dependencies: [okl_dep, math])
executable('layout-speed', 'layouts.c', include_directories: root_include, dependencies: okl_dep)
executable('loop-speed', 'loops.c', include_directories: root_include, dependencies: okl_dep)
if add_languages('cpp', native: false, required: false)
  executable('occa-loop-speed', 'occa_loops.cpp', dependencies: occa_dep, build_by_default: false)
endif
if have_fortran
  executable('fortran-speed', 'fortran.f90', link_with: libokl_fortran)
endif
openblas = dependency('openblas', required: false)
fftw = dependency('fftw3', required: false)
if openblas.found() and fftw.found() and links_openmp
  executable('linalg-speed', 'linalg.c',
    include_directories: root_include,
    dependencies: [okl_dep, openblas, fftw, cc.find_library('fftw3_omp'), openmp, math],
  )
endif
subdir('interfaces')
