python.extension_module('_okl', extension_sources,
  include_directories: root_include,
  dependencies: [okl_dep, python_headers.as_system(), threads],
  # meson-python keeps one or the other, by its version.
  build_rpath: '$ORIGIN',
  install_rpath: '$ORIGIN',
  install: is_wheel,
  subdir: 'okl',
)

package_files = [
  '__init__.py',
  '_arithmetic.py',
  '_array.py',
  '_calls.py',
  '_creation.py',
  '_devices.py',
  '_dtypes.py',
  '_errors.py',
  '_exchange.py',
  '_expressions.py',
  '_function.py',
  '_graphs.py',
  '_hooks.py',
  '_indexing.py',
  '_info.py',
  '_kernels.py',
  '_language.py',
  '_linear_algebra.py',
  '_lookahead.py',
  '_loops.py',
  '_manipulation.py',
  '_math.py',
  '_math.pyi',
  '_matrices.py',
  '_okl.pyi',
  '_searching.py',
  '_sorting.py',
  '_staging.py',
  '_statements.py',
  '_statistics.py',
  '_values.py',
  'fft.py',
  'layout.py',
  'linalg.py',
  'py.typed',
]
if is_wheel
  python.install_sources(package_files, subdir: 'okl', pure: false)
else
  foreach name : package_files
    fs.copyfile(name)
  endforeach
endif
