/* Autotuning: builds a kernel with whichever of several define values is fastest. See docs/tuning.md. */
#ifndef OKL_TUNE_H
#define OKL_TUNE_H

#include "okl.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { OKL_MOST_VARIANTS = 4096 };

typedef enum okl_variant_outcome {
  OKL_VARIANT_KEPT,
  OKL_VARIANT_BUILD_FAILED,
  OKL_VARIANT_LAUNCH_FAILED,
  OKL_VARIANT_DISAGREED
} okl_variant_outcome;

typedef struct okl_variant {
  const char *defines; /* "BLOCK=128 UNROLL=2" */
  okl_variant_outcome outcome;
  const char *reason; /* Why it was dropped, or "". Its first line can stand alone. */
  double seconds;     /* Of its fastest launch; 0 if it has not been timed. */
} okl_variant;

typedef enum okl_tuning_origin {
  OKL_TUNING_MEASURED,
  OKL_TUNING_STORED, /* By an earlier call. These two have one variant. */
  OKL_TUNING_SKIPPED /* The property tune/when is "never", and nothing is stored. */
} okl_tuning_origin;

typedef struct okl_tuning {
  okl_tuning_origin origin;
  const okl_variant *variants, *winner;
  int variant_count;
} okl_tuning;

/* As okl_kernel_build, with one value from each list of the property tune/defines:
 *
 *   {tune: {defines: {BLOCK: [128, 64, 256], UNROLL: [1, 2]}}}
 *
 * Unless a winner is stored for this device, source, properties and problem size, it launches every variant
 * on `arguments`, in the device's current stream, and stores the fastest that agrees with the first. The
 * arguments must suit every variant, and no other thread may use their memory meanwhile. It is as it was when
 * the call returns, whether or not that fails. If no variant works, the call fails as the first one did.
 *
 * Unless `report` is NULL it gets what was found, to be released with okl_tuning_free. */
OKL_API okl_status okl_tune(okl_device *device, okl_input input, const char *name, const okl_json *properties,
                            int count, const okl_argument *arguments, okl_kernel **out, okl_tuning **report);
/* The same for a file, with the properties as JSON text. */
OKL_API okl_status okl_tune_file(okl_device *device, const char *path, const char *name,
                                 const char *properties, int count, const okl_argument *arguments,
                                 okl_kernel **out, okl_tuning **report);
OKL_API void okl_tuning_free(okl_tuning *report);

#ifdef __cplusplus
}
#endif

#endif
