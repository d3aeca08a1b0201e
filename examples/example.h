/* The few conveniences that the examples share. Copy it along with any of them. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <okl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* The folder of the .okl files. The build names it in full, so that an example runs from anywhere. */
#ifndef KERNEL_DIR
#define KERNEL_DIR "."
#endif

#define PI 3.14159265358979323846

static inline _Noreturn void die(const char *why) {
  fprintf(stderr, "%s\n", why);
  exit(EXIT_FAILURE);
}

static inline void check(okl_status status) {
  if (status != OKL_OK) die(okl_error_message());
}

static inline void *zeros(size_t count, size_t size) {
  void *block = calloc(count, size);
  if (!block) die("out of memory");
  return block;
}

/* The first argument is a mode, such as Serial, or device properties. Without it the best device is used. */
static inline okl_device *open_device(int argc, char **argv) {
  okl_device *device;
  check(okl_device_open(argc > 1 ? argv[1] : NULL, &device));
  printf("device:  %s\n", okl_device_describe(device).mode);
  return device;
}

/* Device memory of `count` elements, copied from `initial` unless that is NULL. */
static inline okl_memory *device_array(okl_device *device, okl_dtype dtype, size_t count,
                                       const void *initial) {
  okl_memory *memory;
  check(okl_memory_new_typed(device, dtype, count, initial, NULL, &memory));
  return memory;
}

/* The time in seconds, once the device has finished all that was launched. */
static inline double seconds(okl_device *device) {
  check(okl_device_finish(device));
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Prints the outcome of an example's check, and returns its exit status. */
static inline int verdict(bool correct) {
  printf("check:   %s\n", correct ? "passed" : "FAILED");
  return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
