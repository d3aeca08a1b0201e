/* `okl bundle`. A function that returns false has printed why. */
#ifndef OKL_BIN_BUNDLE_H
#define OKL_BIN_BUNDLE_H

#include "okl/bundle.h"

#define BUNDLE_ACTIONS "build list show verify"
#define BUNDLE_HELP                                                                                          \
  "  build INPUT...             make a bundle of kernel lists, records (OKL_RECORD) and .oklb files\n"       \
  "  list BUNDLE...             list the kernels and their binaries\n"                                       \
  "  show BUNDLE KERNEL         print the source that is held\n"                                             \
  "  verify BUNDLE...           check that they are whole\n\n"                                               \
  "  -o, --output FILE          the bundle to write\n"                                                       \
  "  -f, --for TARGET           compile for a CPU (avx2, OpenMP:avx2, native) or GPU (sm_90, gfx90a,\n"      \
  "                             spir64) that need not be present, or for a device here (OpenCL,\n"           \
  "                             {mode: ...}); may be repeated (default: the best device present)\n"

enum { MOST_TARGETS = 64 };

typedef struct bundle_options {
  const char *output, *targets[MOST_TARGETS];
  int target_count;
} bundle_options;

bool add_bundle_target(bundle_options *options, const char *target);
/* `operands` are the action and at least one more, then NULL. `properties` go over those of kernel lists. */
bool run_bundle_action(const bundle_options *options, const okl_json *properties, char **operands);

/* ---- kernel_list.c ---- */

/* Adds the sources that the list at `path` names for `mode`, as `device` would read them unless that is NULL.
 */
bool add_kernel_list(okl_bundle *bundle, const char *path, const char *mode, const okl_device *device,
                     const okl_json *overrides);

#endif
