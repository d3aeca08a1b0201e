/* A stand-in for libcuda and libamdhip64, with two devices. Memory is the host's, and a launch is recorded
 * but not run. Like the real ones, it refuses a handle unless the handle's device is current. */
#ifndef OKL_TESTS_MOCK_DRIVER_H
#define OKL_TESTS_MOCK_DRIVER_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum {
  MOCK_DEVICES = 2,
  MOCK_MEMORY_BYTES = 1 << 24,
  MOCK_SHARED_BYTES = 100000,
  MOCK_LAUNCHES = 8,
  MOCK_ARGUMENTS = 8,
  MOCK_ILLEGAL_ADDRESS = 700,
};

typedef struct mock_launch {
  int device;
  unsigned blocks[3], lanes[3], shared_bytes;
  void *stream;
  int64_t arguments[MOCK_ARGUMENTS];
} mock_launch;

/* The library exports one of these, named `mock`. */
typedef struct mock_driver {
  /* Set by the test. */
  int start_error, launch_error, wait_error, instantiate_error, update_error;
  int argument_count; /* That a kernel takes. Each has 8 bytes. */
  /* Read by it. */
  atomic_int live_objects, refusals, launch_count, nonblocking_streams, waits, follows;
  atomic_int instantiations, graph_launches, node_updates;
  mock_launch launches[MOCK_LAUNCHES];
  int *(*current_device)(void); /* This thread's; -1 if it has no context. */
} mock_driver;

#endif
