runtime_sources += files(
  'clblast.c',
  'clfft.c',
  'current_device.c',
  'fft.c',
  'fftw.c',
  'gpu_blas.c',
  'gpu_fft.c',
  'kernels.c',
  'large_product.c',
  'libraries.c',
  'lu.c',
  'openblas.c',
  'operands.c',
  'product.c',
  'small_product.c',
  'vectors.c',
)

# The text of NAME.okl, as the string OKL_SOURCE_NAME.
kernel_texts = configuration_data()
foreach name : ['banded_lu', 'dense_lu', 'device_product', 'host_product', 'prelude', 'wide_lu']
  text = fs.read(name + '.okl').replace('\\', '\\\\').replace('\n', '\\n')
  kernel_texts.set_quoted('OKL_SOURCE_' + name.to_upper(), text)
endforeach
configure_file(output: 'sources.h', configuration: kernel_texts)
