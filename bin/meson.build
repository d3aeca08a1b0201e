command_settings = {
  'include_directories': root_include,
  'dependencies': [okl_dep, math],
  'install': true,
  'install_rpath': bin_rpath,
}
occa_translate = executable('occa-translate', 'occa-translate.c', 'options.c', 'translate.c',
  kwargs: command_settings,
)
okl_command = executable('okl', 'okl.c', 'bundle.c', 'cache.c', 'check.c', 'compile.c', 'diagnostics.c',
  'kernel_list.c', 'layout.c', 'machine.c', 'options.c', 'translate.c',
  'run/arguments.c', 'run/array.c', 'run/generate.c', 'run/npy.c', 'run/npy_header.c', 'run/run.c', 'run/trial.c',
  kwargs: command_settings,
)
