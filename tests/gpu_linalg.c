/* What okl/linalg.h asks of NVIDIA's and AMD's libraries, seen by a stand-in. The mock driver runs no kernel,
 * so these have only layouts that need no copy. */
#include "tests/mock/driver.h"
#include "tests/mock/linalg.h"
#include "tests/support/linalg.h"

#include <dlfcn.h>

static void *load_mock(const char *file, const char *symbol) {
  void *library = dlopen(built_file(format_text("tests/mock/%s", file)), RTLD_NOW);
  cr_assert_not_null(library, "%s", dlerror());
  return dlsym(library, symbol);
}

static void try_products(okl_stream *stream) {
  okl_device *device = okl_stream_device(stream);
  for (int trial = 0; trial < 60; ++trial) {
    const char *what = name_trial(device, trial);
    okl_dtype dtype = four_types[trial % 4];
    int m = 1 + below(4), n = 1 + below(4), k = 1 + below(4), count = 1 + below(2);
    okl_array *arrays[3];
    const int sizes[3][2] = {{m, k}, {k, n}, {m, n}};
    for (int i = 0; i < 3; ++i) {
      int turns = below(2);
      okl_array *lying =
          lay_out(device, dtype, OKL_SHAPE(count, sizes[i][turns], sizes[i][!turns]), PACKED, NULL);
      arrays[i] = MADE(okl_array_transpose(lying, OKL_AXES(0, 1 + turns, 2 - turns), out));
    }
    number *expected = product_of(2, arrays[0], arrays[1], trial % 3, arrays[2]);
    assert_ok(okl_blas_gemm(stream, 2, arrays[0], arrays[1], trial % 3, arrays[2]));
    expect_result(arrays[2], expected, k, what);
    free_arrays();
  }
}

static void try_transforms(okl_stream *stream) {
  okl_device *device = okl_stream_device(stream);
  for (int trial = 0; trial < 12; ++trial) {
    const char *what = name_trial(device, trial);
    okl_dtype dtype = four_types[trial % 4];
    okl_shape shape = OKL_SHAPE(2, 3, 4, 5);
    okl_axes axes = trial < 4 ? OKL_AXES(3) : trial < 8 ? OKL_AXES(2, 3) : OKL_AXES(2, 1, 3);
    okl_fft *plan;
    assert_ok(okl_fft_new(device, dtype, shape, axes, &(okl_fft_options){.norm = OKL_FFT_UNSCALED}, &plan));
    okl_array *x = lay_out(device, dtype, shape, PACKED, NULL);
    okl_array *z = lay_out(device, okl_fft_spectrum_dtype(plan), okl_fft_spectrum_shape(plan), PACKED, NULL);
    number *expected = transform_of(x, z, axes, -1, 1);
    assert_ok(okl_fft_forward(stream, plan, x, z));
    expect_result(z, expected, 60, what);
    if (is_complex(dtype)) {
      expected = transform_of(z, z, axes, 1, 1);
      assert_ok(okl_fft_inverse(stream, plan, z, z));
      expect_result(z, expected, 600, what);
    }
    okl_fft_free(plan);
    free_arrays();
  }
}

/* With a NULL `fft_file` it tries no transforms. */
static void try_vendor(const char *mode, const char *driver_file, const char *blas_file,
                       const char *fft_file) {
  mock_driver *driver = load_mock(driver_file, "mock");
  mock_linalg *blas = load_mock(blas_file, "mock_library"),
              *fft = fft_file ? load_mock(fft_file, "mock_library") : blas;
  blas->current_device = fft->current_device = driver->current_device;
  okl_device *first, *second;
  okl_stream *stream;
  assert_ok(okl_device_open(mode, &first));
  assert_ok(okl_device_open(format_text("mode: '%s', device_id: 1", mode), &second));
  assert_ok(okl_stream_new(second, NULL, &stream));
  try_products(stream);
  if (fft_file) try_transforms(stream);
  cr_expect(blas->device == 1 && fft->device == 1 && *driver->current_device() == 0);
  cr_expect(blas->stream == okl_stream_unwrap(stream) && fft->stream == blas->stream);

  blas->error = 13;
  okl_array *a = counting(first, OKL_SHAPE(2, 2));
  expect_error(okl_array_matmul(a, a, out), OKL_ERROR_DEVICE, "BLAS cannot multiply: error 13");
  free_arrays();
  okl_stream_free(stream);
  okl_device_free(second);
  okl_device_free(first);
  cr_expect(!blas->live_objects && !fft->live_objects && !driver->live_objects && !driver->refusals);
}

Test(gpu_linalg, calls_cublas_and_cufft) {
  try_vendor("CUDA", "libcuda.so.1", "libcublas.so.13", "libcufft.so.12");
}
Test(gpu_linalg, calls_hipblas) { try_vendor("HIP", "libamdhip64.so.6", "libhipblas.so.3", NULL); }

Test(gpu_linalg, a_missing_library_names_its_package) {
  load_mock("libamdhip64.so.6", "mock");
  okl_device *device;
  assert_ok(okl_device_open("HIP", &device));
  okl_array *a = counting(device, OKL_SHAPE(2, 2));
  okl_status status = okl_array_matmul(a, a, out);
  if (dlopen("libhipblas.so.2", RTLD_NOLOAD | RTLD_LAZY) ||
      dlopen("libhipblas.so.3", RTLD_NOLOAD | RTLD_LAZY))
    cr_skip_test("hipBLAS is installed");
  expect_error(status, OKL_ERROR_UNSUPPORTED, "; install ROCm's package hipblas");
  free_arrays();
  okl_device_free(device);
}

Test(gpu_linalg, a_stream_waits_for_held_readers_of_its_result) {
  use_mock_compilers();
  mock_driver *driver = load_mock("libcuda.so.1", "mock");
  ((mock_linalg *)load_mock("libcublas.so.13", "mock_library"))->current_device = driver->current_device;
  okl_device *device;
  okl_stream *stream;
  assert_ok(okl_device_open("CUDA", &device));
  assert_ok(okl_stream_new(device, NULL, &stream));
  okl_array *a = counting(device, OKL_SHAPE(2, 2)), *c = counting(device, OKL_SHAPE(2, 2));
  assert_ok(okl_array_hold(FORMULA("c + 1", c)));
  int before = driver->follows;
  assert_ok(okl_blas_gemm(stream, 1, a, a, 0, c));
  cr_expect_eq(driver->launch_count, 1);
  cr_expect_eq(driver->follows, before + 1);
  free_arrays();
  okl_stream_free(stream);
  okl_device_free(device);
}

static void compile_kernels(const char *mode, const char *driver_file, okl_dtype dtype) {
  load_mock(driver_file, "mock");
  require_compiler(mode);
  okl_device *device;
  assert_ok(okl_device_open(mode, &device));
  const int sizes[] = {5, 40, 3}; /* For a lane, for a block, and as bands. */
  for (int i = 0; i < 3; ++i) {
    okl_shape shape = OKL_SHAPE(32, sizes[i], sizes[i]);
    okl_array *a = lay_out(device, dtype, shape, PACKED, NULL),
              *x = lay_out(device, dtype, shape, PACKED, NULL);
    okl_lu *lu;
    assert_ok(i < 2 ? okl_lu_new(NULL, a, &lu) : okl_lu_new_banded(NULL, a, 1, 1, &lu));
    assert_ok(okl_lu_solve(NULL, lu, x, x));
    if (!i) assert_ok(okl_blas_gemm(NULL, 1, a, MADE(okl_array_transpose(a, OKL_AXES(0, 2, 1), out)), 1, x));
    okl_lu_free(lu);
  }
  free_arrays();
  okl_device_free(device);
}

Test(gpu_linalg, our_kernels_compile_for_cuda) { compile_kernels("CUDA", "libcuda.so.1", OKL_DOUBLE); }
Test(gpu_linalg, our_kernels_compile_for_hip) {
  if (!getenv("TEST_LINALG_TRIALS")) cr_skip_test("TEST_LINALG_TRIALS is not set");
  compile_kernels("HIP", "libamdhip64.so.6", OKL_COMPLEX_FLOAT);
}
