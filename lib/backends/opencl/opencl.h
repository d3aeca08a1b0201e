/* The parts of the OpenCL back end. A function that returns `int` gives 0 or OpenCL's error. */
#ifndef OKL_OPENCL_OPENCL_H
#define OKL_OPENCL_OPENCL_H

#include "lib/backends/gpu/gpu.h"
#include "lib/backends/opencl/api.h"

#include <pthread.h>

/* Filled before any device is listed. */
extern okl_cl_api okl_cl;

/* Sets the message to "cannot WHAT: " and the error's name. */
__attribute__((cold)) okl_status okl_cl_fail(int error, const char *what, ...) OKL_PRINTF(2, 3);

/* The first "1.2" of a text, as 12; 0 if it has none. */
static inline int okl_cl_read_version(const char *text) {
  text += strcspn(text, "0123456789");
  return *text && text[1] == '.' && text[2] ? 10 * (text[0] - '0') + (text[2] - '0') : 0;
}

/* A device's state. */
typedef struct okl_cl_device {
  void *id, *context;
  void *lock; /* A buffer, for the entries that take one. */
  okl_gpu_limits limits;
  okl_hash identity;       /* Equal where binaries are. */
  int version, c_version;  /* Of OpenCL and of OpenCL C: 12 for 1.2. */
  uint64_t largest_buffer; /* In bytes. */
  uint32_t alignment_bits; /* Of a sub-buffer. */
  bool rounds_correctly, has_generic_pointers, shares_host_memory, loses_negations;
} okl_cl_device;

/* A kernel object holds its arguments, so threads take turns with it. */
typedef struct okl_cl_function {
  void *kernel;
  size_t most_lanes;
  uint32_t argument_count;
  pthread_mutex_t mutex;
  bool has_scalars;  /* All of `scalars` are in the kernel object. */
  uint64_t *scalars; /* The last ones set, by argument: setting one costs some drivers an allocation. */
} okl_cl_function;

struct okl_program {
  const okl_cl_device *device;
  void *handle;
  okl_cl_function *functions;
  int function_count;
  okl_gpu_program common;
};

/* The entries of okl_backend. */
/* clang-format off */
#define OKL_CL_ENTRIES(X) \
  X(count_devices) X(describe_device) X(describe_compiler) X(open) X(close) X(create_stream) X(adopt_stream) \
  X(release_stream) X(finish) X(record_event) X(release_event) X(wait_for_event) X(follow_event) X(time_between) \
  X(allocate) X(release) X(write) X(read) X(copy) X(fill) X(choose_target) X(write_recipe) X(load) \
  X(unload) X(launch) X(launch_native)
#define OKL_DECLARE_CL_ENTRY(name) OKL_ENTRY_TYPE(name) okl_cl_##name;
OKL_CL_ENTRIES(OKL_DECLARE_CL_ENTRY)
/* clang-format on */

#endif
