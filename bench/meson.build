executable('launch', 'launch.c', dependencies: [okl_dep, occa_dep])
