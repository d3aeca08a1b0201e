/* Check mode's run time. See docs/checking.md. */
#ifndef OKL_CPU_CHECK_CHECK_H
#define OKL_CPU_CHECK_CHECK_H

#include "lib/core/backend.h"

/* Call on loading a library whose entries have `checks`. */
okl_status okl_connect_checker(void *library);
/* Takes a launcher's arguments, for an entry that has `checks`. `run` runs it on the calling thread. Launches
 * of different threads take turns. */
okl_status okl_launch_checked(const okl_call *call, int entry, const okl_grid *grid, okl_value *arguments,
                              okl_launcher *run);

#endif
