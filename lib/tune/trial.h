/* Launches variants on the user's own arguments, which it puts back. */
#ifndef OKL_TUNE_TRIAL_H
#define OKL_TUNE_TRIAL_H

#include "lib/tune/job.h"

typedef struct okl_trial okl_trial;

/* Waits for the device, and saves the memory arguments. */
okl_status okl_begin_trial(const okl_tune_job *job, okl_trial **out);
/* Restores them and frees the trial. Returns `status`, with its message, unless they cannot be restored. */
okl_status okl_end_trial(okl_trial *trial, okl_status status);

/* Launches once, on the arguments as they were given. *launched is the variant's own status; any other
 * failure is the result, and ends the tuning. */
okl_status okl_time_launch(okl_trial *trial, const okl_kernel *kernel, okl_status *launched, double *seconds);
/* Compares what that launch wrote with the reference, which is what the first call saw. If they disagree, the
 * message tells how. */
okl_status okl_check_outputs(okl_trial *trial, const okl_kernel *kernel, bool *agrees);

#endif
