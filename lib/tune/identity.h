/* What a stored winner is good for. Users keep their results, so a change to how any of this is computed has
 * them tune every kernel again. */
#ifndef OKL_TUNE_IDENTITY_H
#define OKL_TUNE_IDENTITY_H

#include "lib/base/hash.h"
#include "lib/tune/job.h"

typedef struct okl_tune_identity {
  char device[3 * OKL_NAME_BYTES];      /* "CUDA, NVIDIA H100, sm_90" */
  char properties[OKL_HASH_DIGITS + 1]; /* Of those that can change the code or the choice. */
  char source[OKL_HASH_DIGITS + 1];     /* Of the file and its headers; "" if only a bundle has them. */
} okl_tune_identity;

/* It compiles nothing. */
okl_status okl_identify_tune_job(const okl_tune_job *job, okl_tune_identity *out);

/* Fills an empty array with the numbers that tell one problem size from another. */
okl_status okl_measure_problem(const okl_tune_job *job, okl_json *sizes);

#endif
