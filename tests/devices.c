/* Opening devices, and the lifetimes of what they own. */
#include "tests/support/support.h"

#include <stdlib.h>
#include <unistd.h>

static void expect_mode(const char *properties, const char *mode) {
  okl_device *device;
  assert_ok(okl_device_open(properties, &device));
  cr_expect_str_eq(okl_device_describe(device).mode, mode, "%s should open %s", properties, mode);
  cr_expect_str_eq(okl_json_text(okl_json_find(okl_device_properties(device), "mode"), ""), mode);
  assert_ok(okl_device_finish(device));
  okl_device_free(device);
}

Test(devices, a_mode_is_named_in_any_of_the_ways_that_applications_use) {
  expect_mode("serial", "Serial");
  expect_mode("{mode: 'Serial'}", "Serial");
  expect_mode("{\"mode\": \"SERIAL\", \"device_id\": 0}", "Serial");
  expect_mode("mode: 'Serial', verbose: false", "Serial");
}

Test(devices, the_search_for_the_best_loads_no_opencl_driver_where_there_is_no_gpu) {
  unsetenv("OCL_ICD_VENDORS");
  unsetenv("OCL_ICD_FILENAMES");
  if (getenv("LD_PRELOAD") || *shell(0, "ls /dev | grep -E 'dri|nvidia|kfd|dxg|mali|kgsl|galcore' || true"))
    cr_skip_test("there may be a GPU");
  okl_device *device;
  assert_ok(okl_device_open(NULL, &device));
  shell(1, format_text("grep libOpenCL /proc/%d/maps", getpid()));
  okl_device_free(device);
}

static const char *best_mode(void) {
  okl_hardware hardware;
  for (int m = 0; okl_mode_at(m); ++m)
    for (int i = 0; okl_hardware_at(okl_mode_at(m), i, &hardware) == OKL_OK; ++i)
      if (hardware.is_gpu) return okl_mode_at(m);
  return okl_device_count("openmp") ? "OpenMP" : "Serial";
}

Test(devices, no_mode_opens_the_best_one_present) {
  const char *best = best_mode();
  expect_mode(NULL, best);
  expect_mode("", best);
  expect_mode("{device_id: 0}", best);
}

Test(devices, a_variable_chooses_the_mode_unless_the_program_does) {
  setenv("OKL_MODE", "serial", 1);
  expect_mode(NULL, "Serial");
  setenv("OKL_MODE", "nonsense", 1);
  expect_mode("Serial", "Serial");
}

Test(devices, an_unknown_mode_lists_the_known_ones) {
  okl_device *device;
  expect_error(okl_device_open("{mode: 'OpenMPI'}", &device), OKL_ERROR_DEVICE, "unknown mode 'OpenMPI'");
  cr_expect_null(device);
  for (int i = 0; okl_mode_at(i); ++i) expect_contains(okl_error_message(), okl_mode_at(i));
  cr_expect_eq(okl_device_count("OpenMPI"), 0);
}

Test(devices, an_absent_mode_lists_those_present) {
  if (okl_device_count("HIP")) cr_skip_test("this machine has a HIP device");
  okl_device *device;
  expect_error(okl_device_open("hip", &device), OKL_ERROR_DEVICE, "HIP is not available");
  expect_contains(okl_error_message(), "Serial");
}

Test(devices, bad_properties_are_refused) {
  okl_device *device;
  expect_error(okl_device_open("{mode: Serial}", &device), OKL_ERROR_PROPERTY, ":1:8: error: bad JSON");
  expect_error(okl_device_open("{mode: 3}", &device), OKL_ERROR_PROPERTY, "'mode' must be a string");
  expect_error(okl_device_open("['Serial']", &device), OKL_ERROR_PROPERTY, "must be a JSON object");
  expect_error(okl_device_open("Serial", NULL), OKL_ERROR_ARGUMENT, "NULL");
  cr_expect_null(device);
}

Test(devices, a_mode_with_a_number_is_not_taken_for_the_best_device) {
  okl_device *device;
  expect_error(okl_device_open("cuda:1", &device), OKL_ERROR_PROPERTY, "write {mode: 'CUDA', device_id: 1}");
  cr_expect_null(device);
  expect_mode("serial: 1, mode: 'Serial'", "Serial");
}

Test(devices, a_cpu_describes_itself) {
  okl_device *device;
  assert_ok(okl_device_open("Serial", &device));
  okl_device_info info = okl_device_describe(device);
  cr_expect_str_eq(info.arch, "CPU");
  cr_expect_gt(info.memory_bytes, 1 << 20);
  cr_expect_not(info.separate_memory);
  okl_device_free(device);
}

Test(devices, memory_and_kernels_outlive_their_device) {
  okl_device *device;
  okl_memory *x;
  assert_ok(okl_device_open(NULL, &device));
  assert_ok(okl_memory_new_typed(device, OKL_INT32, 2, NULL, NULL, &x));
  okl_kernel *kernel = build_kernel(
      device,
      "@kernel void run(int *x) { for (int i = 0; i < 2; ++i; @tile(2, @outer, @inner)) x[i] = 7 + i; }",
      NULL);
  okl_device_free(device);
  assert_ok(okl_launch(kernel, x));
  okl_kernel_free(kernel);
  int found[2];
  assert_ok(okl_memory_read(x, 0, OKL_ALL, found));
  cr_expect_arr_eq(found, LIST(int, 7, 8), sizeof found);
  okl_memory_free(x);
}
