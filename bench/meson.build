executable('launch', 'launch.c', include_directories: root_include, dependencies: [okl_dep, occa_dep])
executable('bandwidth', 'bandwidth.c', include_directories: root_include, dependencies: okl_dep)
executable('cuda-launch', 'cuda_launch.c', include_directories: root_include, dependencies: [okl_dep, dl])
executable('translation', 'translation.c', include_directories: root_include, dependencies: okl_dep)
