/* The file of tuning results. docs/tuning.md gives its format, which every later release must read. */
#ifndef OKL_TUNE_RESULTS_H
#define OKL_TUNE_RESULTS_H

#include "lib/base/file.h"
#include "lib/tune/identity.h"

/* The place of one job's winner. */
typedef struct okl_tune_slot {
  const okl_tune_job *job;
  okl_tune_identity identity;
  okl_json *sizes;
  char path[PATH_MAX]; /* "" if there is nowhere to keep results. */
} okl_tune_slot;

typedef struct okl_winner {
  int variant; /* -1 for none. */
  double seconds;
} okl_winner;

/* Release out->sizes, whatever comes of it. */
okl_status okl_find_slot(const okl_tune_job *job, okl_tune_slot *out);
/* Gives the stored winner for the nearest size, if any is near. A file that cannot be understood is an error.
 */
okl_status okl_recall_winner(const okl_tune_slot *slot, okl_winner *out);
/* Replaces the winners for sizes that are near, and keeps every other line as it is. */
okl_status okl_store_winner(const okl_tune_slot *slot, okl_winner winner);

#endif
