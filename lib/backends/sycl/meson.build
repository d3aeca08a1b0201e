# Finds oneAPI by its compiler, and sets have_sycl and sycl_dep. The rest of the back end needs neither.
runtime_sources += files('device.c', 'launch.c', 'memory.c', 'native.c', 'program.c', 'stream.c')

sycl_option = get_option('sycl')
icpx = find_program('icpx', required: sycl_option)
have_sycl = icpx.found() and add_languages('cpp', native: false, required: sycl_option)
if have_sycl
  sycl_root = fs.parent(fs.parent(icpx.full_path()))
  sycl_flags = ['-isystem', sycl_root / 'include', '-DSYCL_DISABLE_FSYCL_SYCLHPP_WARNING']
  sycl_date = cc.get_define('__SYCL_COMPILER_VERSION', prefix: '#include <sycl/version.hpp>', args: sycl_flags)
  is_recent = sycl_date.version_compare('>= 20251001')
  have_sycl = sycl_option.require(is_recent, error_message: 'it needs oneAPI 2025.3 or later').allowed()
endif
if have_sycl
  sycl_dep = declare_dependency(
    compile_args: sycl_flags,
    link_args: ['-L' + sycl_root / 'lib', '-lsycl', '-lOpenCL', '-Wl,-rpath,' + sycl_root / 'lib'],
  )
endif

sycl_texts = configuration_data()
sycl_texts.set_quoted('OKL_SYCL_COMPILER', have_sycl ? icpx.full_path() : 'icpx')
sycl_texts.set_quoted('OKL_SYCL_STAND_IN', fs.read('stand_in.inc').replace('\\', '\\\\').replace('\n', '\\n'))
configure_file(output: 'configuration.h', configuration: sycl_texts)
