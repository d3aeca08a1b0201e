# The package okl. Only pip installs it; in a build folder, put lib/python on PYTHONPATH.
python_option = get_option('python').disable_auto_if(meson.is_subproject())
if python_option.disabled()
  subdir_done()
endif
python_headers = python.dependency(required: python_option)
has_python = python.language_version().version_compare('>= 3.11') and python_headers.found()
# Not cc.has_header, whose answer Meson keeps after the headers have been installed.
has_python = has_python and fs.exists(python.get_variable('INCLUDEPY') / 'Python.h')
if python_option.require(has_python, error_message: 'Python 3.11 or later is needed, with its headers').allowed()
  extension_sources = files(
    'array.c',
    'buffer.c',
    'call.c',
    'convert.c',
    'device.c',
    'dlpack.c',
    'functions.c',
    'graph.c',
    'indexing.c',
    'kernel.c',
    'layout.c',
    'linalg.c',
    'lookahead.c',
    'math.c',
    'module.c',
    'operators.c',
  )
  subdir('okl')
endif
