# A test that loads one of these first makes libokl take it for the vendor's library of that name.
mocks = [
  shared_library('cuda', 'driver.c', soversion: 1, include_directories: root_include),
  shared_library('amdhip64', 'driver.c', soversion: 6, include_directories: root_include, c_args: '-DMOCK_HIP'),
  shared_module('discrete', 'discrete.c', include_directories: root_include, dependencies: dl),
  shared_module('plug-in', 'plug_in.c', dependencies: okl_dep),
  shared_module('rtc', 'rtc.c', include_directories: root_include, dependencies: dl),
]

linalg_mock = static_library('linalg', 'linalg.c',
  include_directories: [root_include, public_include],
  override_options: 'optimization=0',
)
foreach name, version : {'cublas': 13, 'cufft': 12, 'hipblas': 3, 'hipfft': 0}
  mocks += shared_library(name, link_whole: linalg_mock, soversion: version, dependencies: math)
endforeach
