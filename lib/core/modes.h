/* The modes: the one place where shared code names back ends. */
#ifndef OKL_CORE_MODES_H
#define OKL_CORE_MODES_H

#include "lib/core/backend.h"

extern const okl_backend okl_serial_backend, okl_openmp_backend;
extern const okl_backend okl_cuda_backend, okl_hip_backend, okl_opencl_backend, okl_sycl_backend;

typedef struct okl_mode_entry {
  const char *name;
  okl_mode mode;
  const okl_backend *backend;
  const char *flags_variable; /* Stands in for `compiler_flags`. NULL where that depends on the language. */
  const char *flags_property; /* NULL, or one that adds to them. */
} okl_mode_entry;

/* Finds a mode by its name in any case, or fails with the list of known ones. */
okl_status okl_find_mode(const char *name, const okl_mode_entry **out);
/* The same for a listing, whose mode need have no back end. */
okl_status okl_find_language(const char *name, const okl_mode_entry **out);
/* As okl_find_mode, but fails too if it has no device here. */
okl_status okl_find_present_mode(const char *name, const okl_mode_entry **out);
/* The first with a GPU, or else the first for the host. */
const okl_mode_entry *okl_best_mode(void);

static inline bool okl_is_for_host(const okl_mode_entry *mode) { return okl_is_cpu_mode(mode->mode); }

#endif
