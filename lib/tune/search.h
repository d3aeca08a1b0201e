/* Finds the fastest variant that works. */
#ifndef OKL_TUNE_SEARCH_H
#define OKL_TUNE_SEARCH_H

#include "lib/tune/job.h"

/* Notes what became of each of the job's `variants`, which have their names; a reason comes from malloc.
 * Gives the winner's number, and its kernel for the caller to free. */
okl_status okl_search_variants(const okl_tune_job *job, okl_variant *variants, int *winner,
                               okl_kernel **kernel);

#endif
