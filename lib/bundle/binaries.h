/* A bundle's binaries: making their records, and kernels of them. */
#ifndef OKL_BUNDLE_BINARIES_H
#define OKL_BUNDLE_BINARIES_H

#include "lib/base/workers.h"
#include "lib/bundle/format.h"
#include "lib/core/build.h"

/* `order` with a source of `set` as its input. `path` is "" if that was a string. */
okl_order okl_with_source(okl_order order, const okl_records *set, const char *digest, const char *path);

static inline okl_order okl_with_source_of(okl_order order, const okl_records *set,
                                           const okl_record *kernel) {
  return okl_with_source(order, set, okl_get(kernel, OKL_KERNEL_SOURCE), okl_get(kernel, OKL_KERNEL_PATH));
}
static inline okl_run okl_binaries_of(const okl_records *set, const okl_record *kernel) {
  return okl_find_records(set, OKL_BINARY_RECORD, okl_get(kernel, OKL_KERNEL_NAME),
                          okl_get(kernel, OKL_KERNEL_ESSENCE));
}

/* Whether `kernel` is among those of its name that are meant in a mode: the ones that were preprocessed for
 * it, or if there are none, all. */
static inline bool okl_stands_for_mode(const okl_records *set, const okl_record *kernel, const char *mode) {
  return okl_says(kernel, OKL_KERNEL_MODE, mode) ||
         !okl_find_records(set, OKL_KERNEL_RECORD, okl_get(kernel, OKL_KERNEL_NAME), mode).count;
}
/* Fails unless its source can serve in the mode. */
okl_status okl_check_mode(const okl_record *kernel, const okl_mode_entry *mode);

/* Makes the kernel from the first of `binaries` that has just the code which this release generates for the
 * order, and that its device loads. If none does, that is no failure, and *out is NULL. */
okl_status okl_load_from(okl_order order, okl_run binaries, okl_kernel **out);
/* The same, or else compiles it. */
okl_status okl_load_or_rebuild(okl_order order, okl_run binaries, okl_kernel **out);

/* Start from zeros, and set the members up to `essence`. */
typedef struct okl_compile {
  okl_task task;
  okl_order order;
  okl_json *properties;       /* The order's, which are freed with it. */
  const char *name, *essence; /* What its binary is filed under. */
  okl_records result;
  okl_status status;
  char *message;
} okl_compile;

/* Unless `status` is a failure already, runs them on all cores and adds their binaries to `set`. Frees them.
 */
okl_status okl_run_compiles(okl_status status, okl_compile *compiles, size_t count, okl_records *set);

#endif
