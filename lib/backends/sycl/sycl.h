/* The parts of the SYCL back end, whose mode has OCCA's name, dpcpp. */
#ifndef OKL_SYCL_SYCL_H
#define OKL_SYCL_SYCL_H

#include "lib/backends/cpu/cpu.h"
#include "lib/backends/gpu/gpu.h"
#include "lib/backends/sycl/plugin.h"

/* Set before any device is listed. */
extern const okl_sycl_api *okl_sycl;

/* Unless `failure` is NULL, sets the message to "SYCL cannot WHAT: " and that. */
okl_status okl_sycl_check(okl_sycl_failure failure, const char *what, ...) OKL_PRINTF(2, 3);

/* A device's state. */
typedef struct okl_sycl_device {
  okl_handles handles;
  okl_sycl_facts facts;
  okl_gpu_limits limits;
  void *lock; /* For the entries that take one. */
} okl_sycl_device;

/* What this back end's okl_program is. That of a native kernel holds one of the CPU's. */
typedef struct okl_sycl_program {
  const okl_sycl_device *device;
  okl_gpu_program common;
  okl_program *native;
  int kernel_count;
  okl_sycl_kernel kernels[];
} okl_sycl_program;

static inline const okl_sycl_program *okl_sycl_program_of(const okl_call *call) {
  return (const okl_sycl_program *)call->program;
}

okl_status okl_sycl_conclude_launch(const okl_sycl_program *program, okl_sycl_failure failure);

/* The command that OCCA_DPCPP_COMPILER gives, or else `otherwise` unless that is NULL, or else icpx. */
okl_status okl_sycl_find_compiler(okl_build *build, const char *otherwise, okl_cpu_compiler *out);

/* ---- native.c: the parts of the entries below that serve native kernels ---- */

okl_status okl_sycl_choose_native_target(okl_build *build);
okl_status okl_sycl_write_native_recipe(okl_build *build);
okl_status okl_sycl_load_native(const okl_build *build, okl_bytes binary, const char *path,
                                okl_program **out);

/* The entries of okl_backend. */
/* clang-format off */
#define OKL_SYCL_ENTRIES(X) \
  X(count_devices) X(describe_device) X(describe_compiler) X(open) X(close) X(create_stream) X(adopt_stream) \
  X(release_stream) X(finish) X(record_event) X(release_event) X(wait_for_event) X(follow_event) X(time_between) \
  X(allocate) X(release) X(write) X(read) X(copy) X(fill) X(choose_target) X(write_recipe) X(load) \
  X(unload) X(launch) X(launch_native)
#define OKL_DECLARE_SYCL_ENTRY(name) OKL_ENTRY_TYPE(name) okl_sycl_##name;
OKL_SYCL_ENTRIES(OKL_DECLARE_SYCL_ENTRY)
/* clang-format on */

#endif
