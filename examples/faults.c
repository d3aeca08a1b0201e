/* Finds three faults in a kernel with check mode, and none once they are mended. Usage: faults [DEVICE] */
#include "example.h"

#include <string.h>

enum { LENGTH = 100003, MISTAKES = 3 };

static okl_kernel *build(okl_device *device, int mistake) {
  char properties[64];
  snprintf(properties, sizeof properties, "defines: {MISTAKE: %d}", mistake);
  okl_kernel *kernel;
  check(okl_kernel_from_file(device, KERNEL_DIR "/faults.okl", "smooth", properties, &kernel));
  return kernel;
}

int main(int argc, char **argv) {
  /* OKL_CHECK=1 does the same for any program. */
  check(okl_json_set_boolean(okl_settings(), "kernel/okl/check", true));
  okl_device *device = open_device(argc, argv);
  float *ramp = zeros(LENGTH, sizeof *ramp);
  for (int i = 0; i < LENGTH; ++i) ramp[i] = (float)i;
  okl_memory *x = device_array(device, OKL_FLOAT, LENGTH, ramp);
  okl_memory *y = device_array(device, OKL_FLOAT, LENGTH, NULL);

  static const char *const causes[MISTAKES] = {"out of bounds", "unwritten @shared", "race between blocks"};
  int found = 0;
  for (int mistake = 1; mistake <= MISTAKES; ++mistake) {
    okl_kernel *faulty = build(device, mistake);
    if (okl_launch(faulty, LENGTH, x, y) == OKL_ERROR_LAUNCH) {
      printf("\n%s\n", okl_error_message());
      found += strstr(okl_error_message(), causes[mistake - 1]) != NULL;
    }
    okl_kernel_free(faulty);
  }

  okl_kernel *mended = build(device, 0);
  check(okl_kernel_wait(mended));
  double start = seconds(device);
  check(okl_launch(mended, LENGTH, x, y));
  printf("\nresult:  found %d of %d faults, and none in the mended kernel\n", found, MISTAKES);
  printf("speed:   %.1f ns a checked lane\n", 1e9 * (seconds(device) - start) / LENGTH);

  okl_kernel_free(mended);
  okl_memory_free(x);
  okl_memory_free(y);
  okl_device_free(device);
  free(ramp);
  return verdict(found == MISTAKES);
}
