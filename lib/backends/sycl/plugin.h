/* The interface of the plug-in that links SYCL, which libokl opens when the mode is first asked for. Devices,
 * contexts, queues, events and kernels are the addresses of SYCL's objects of those names. */
#ifndef OKL_SYCL_PLUGIN_H
#define OKL_SYCL_PLUGIN_H

#include "okl.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NULL, or what SYCL said; that lasts until the thread's next failure. */
typedef const char *okl_sycl_failure;

typedef struct okl_sycl_facts {
  okl_hardware hardware;
  char platform[OKL_NAME_BYTES], driver[OKL_NAME_BYTES];
  int64_t lanes[3], block_lanes;
  size_t shared_bytes;
  uint64_t simd_lengths; /* Bit n - 1 stands for sub-groups of n. */
  bool takes_spirv, rounds_correctly;
  bool is_opencl; /* Only there does a build give the driver's own binary. */
} okl_sycl_facts;

typedef enum okl_sycl_placement { OKL_SYCL_ON_DEVICE, OKL_SYCL_ON_HOST, OKL_SYCL_SHARED } okl_sycl_placement;

/* SPIR-V, or what `compile` made of it, with the options for the driver. */
typedef struct okl_sycl_code {
  const char *bytes;
  size_t length;
  bool is_spirv;
  const char *options;
} okl_sycl_code;

typedef struct okl_sycl_kernel {
  const char *symbol; /* `load` reads this, and sets the rest. */
  void *handle;
  int64_t most_lanes;
} okl_sycl_kernel;

/* The `bytes` at `address`; or with no bytes, a pointer. */
typedef struct okl_sycl_argument {
  const void *address;
  size_t bytes;
} okl_sycl_argument;

typedef struct okl_sycl_work {
  const int64_t *blocks, *lanes; /* Along x, y and z. */
  const okl_sycl_argument *arguments;
  int count;
  size_t shared_bytes; /* If not 0, a last argument of that much local memory. */
} okl_sycl_work;

typedef struct okl_sycl_api {
  okl_sycl_failure (*count)(int *devices, int *platforms);
  /* A device, with its platform's default context. Both last for good. */
  okl_handles (*listed)(int index);
  /* Replaces each handle with that of `listed` where they stand for one object, or the context is NULL. */
  okl_sycl_failure (*describe)(okl_handles *device, okl_sycl_facts *out);

  /* A copy of `wrapped`, or if that is NULL a new queue. */
  okl_sycl_failure (*create_queue)(okl_handles device, void *wrapped, void **queue);
  void (*release_queue)(void *queue);
  okl_sycl_failure (*finish)(void *queue);
  okl_sycl_failure (*record)(void *queue, void **event);
  void (*release_event)(void *event);
  okl_sycl_failure (*wait)(void *event);
  okl_sycl_failure (*follow)(void *queue, void *event);
  okl_sycl_failure (*time_of)(void *event, uint64_t *nanoseconds);

  okl_sycl_failure (*allocate)(okl_handles device, okl_sycl_placement placement, size_t bytes, void **out);
  /* It waits for the queues of the context. */
  okl_sycl_failure (*release)(okl_handles device, void *address);
  okl_sycl_failure (*copy)(void *queue, void *to, const void *from, size_t bytes);
  /* An element has 1, 2, 4 or 8 bytes. */
  okl_sycl_failure (*fill)(void *queue, void *to, size_t count, const void *element, size_t element_bytes);

  /* Has the driver compile SPIR-V. If it gives its binary, *bytes gets that, to be released with free. */
  okl_sycl_failure (*compile)(okl_handles device, okl_sycl_code code, char **bytes, size_t *length);
  okl_sycl_failure (*load)(okl_handles device, okl_sycl_code code, okl_sycl_kernel *kernels, int count);
  void (*unload)(okl_sycl_kernel *kernels, int count); /* It waits as `release` does. */
  okl_sycl_failure (*launch)(void *queue, void *kernel, const okl_sycl_work *work);

  /* Calls `body` with the work's sycl::nd_range<3>, and catches what it throws. */
  okl_sycl_failure (*with_range)(const okl_sycl_work *work, void (*body)(void *range, void *context),
                                 void *context);
  /* Fails with the name of a kernel in this shared object, if the process has one of that name already. */
  okl_sycl_failure (*find_namesake)(const char *bytes, size_t length);
} okl_sycl_api;

__attribute__((visibility("default"))) extern const okl_sycl_api okl_sycl_plugin;

#ifdef __cplusplus
}
#endif

#endif
