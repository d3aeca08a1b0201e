/* One call of okl_tune: what it was asked, and the variants that this spans. */
#ifndef OKL_TUNE_JOB_H
#define OKL_TUNE_JOB_H

#include "okl/compare.h"
#include "okl/tune.h"

typedef enum okl_tune_when { OKL_TUNE_ONCE, OKL_TUNE_ALWAYS, OKL_TUNE_NEVER } okl_tune_when;

typedef struct okl_tune_job {
  okl_device *device;
  okl_input input;
  const char *name;
  int count;
  const okl_argument *arguments;

  okl_json *properties;  /* With all their layers. The rest is read from their member `tune`. */
  const okl_json *lists; /* An array of values for each define. */
  int variant_count;
  okl_tune_when when;
  okl_tolerance tolerance;
  const okl_json *ignored, *sizes; /* Arrays of names and of numbers, or NULL. */
  const char *file;                /* May be NULL. */
  bool shows_progress;
} okl_tune_job;

/* Fills the job from `properties` on. Release job->properties, whatever comes of it. */
okl_status okl_read_tune_job(okl_tune_job *job, const okl_json *properties);

/* Variants are numbered from 0, which takes the first value of each list; the last list changes fastest. This
 * gives how far apart two are that differ by one place in `list`. */
int okl_list_stride(const okl_json *list);
/* Sets a variant's values as members of the object `defines`. */
okl_status okl_set_variant_defines(const okl_tune_job *job, int variant, okl_json *defines);
/* The variant whose values those are, or -1. */
int okl_find_variant(const okl_tune_job *job, const okl_json *defines);
/* "BLOCK=128 UNROLL=2", from malloc, or NULL if memory runs out. */
char *okl_name_variant(const okl_tune_job *job, int variant);
/* Release *out with okl_json_free, whatever comes of it. */
okl_status okl_variant_properties(const okl_tune_job *job, int variant, okl_json **out);
/* Warnings are for the winner to show, so a trial has none. */
okl_status okl_build_variant(const okl_tune_job *job, int variant, bool is_trial, okl_kernel **out);

#endif
