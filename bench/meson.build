executable('launch', 'launch.c', include_directories: root_include, dependencies: [okl_dep, occa_dep])
executable('bandwidth', 'bandwidth.c', include_directories: root_include, dependencies: okl_dep)
executable('cuda-launch', 'cuda_launch.c', include_directories: root_include, dependencies: [okl_dep, dl])
executable('translation', 'translation.c', include_directories: root_include, dependencies: okl_dep)
executable('tuning-time', 'tuning.c', include_directories: root_include, dependencies: okl_dep)
executable('startup-time', 'startup.c', dependencies: [occa_dep, math])
executable('cycles', 'cycles.c', include_directories: root_include, dependencies: okl_dep)
executable('graph', 'graph.c', include_directories: root_include, dependencies: okl_dep)
<<<<<<< Updated upstream
executable('types', 'types.c', include_directories: root_include, dependencies: okl_dep)
=======
executable('array-speed', 'arrays.c', include_directories: root_include, dependencies: [okl_dep, math])
>>>>>>> Stashed changes
