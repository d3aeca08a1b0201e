occa_translate = executable('occa-translate', 'occa-translate.c',
  dependencies: okl_dep,
  install: true,
  install_rpath: bin_rpath,
)
