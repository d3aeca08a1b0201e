profiled = executable('profiled', 'profiled.c', dependencies: [okl_dep, threads])
