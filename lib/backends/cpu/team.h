/* The application's OpenMP threads. Without OpenMP, or in a forked child, where libgomp would wait for
 * threads that are gone, a team of one. */
#ifndef OKL_CPU_TEAM_H
#define OKL_CPU_TEAM_H

#include "lib/base/workers.h"

#include <stdint.h>

typedef void okl_team_task(void *context, int thread, int threads);

/* This thread has run one, so the next starts no threads. */
extern _Thread_local bool okl_has_team;
/* And no compile has taken their cores. */
static inline bool okl_is_team_ready(void) { return okl_has_team && !okl_running_tasks; }

#ifdef _OPENMP
enum { OKL_HAS_OPENMP = 1 };
#else
enum { OKL_HAS_OPENMP = 0 };
#endif

/* Goes before the others, when a device is opened. */
void okl_team_prepare(void);
/* The most threads that a team has. */
int okl_team_limit(void);
void okl_team_run(okl_team_task *task, void *context);
/* Calls `lead` on this thread within one parallel region, in which okl_team_run costs much less. Code that
 * starts teams of its own would get no threads there. */
void okl_team_hold(void (*lead)(void *context), void *context);
/* For code that starts teams of its own. */
void okl_team_forget_if_lost(void);

/* Where part number `part` starts, when `total` things are cut into `parts` that differ by at most one. */
static inline int64_t okl_part_start(int64_t total, int64_t part, int64_t parts) {
  int64_t extra = total % parts;
  return total / parts * part + (part < extra ? part : extra);
}

#endif
