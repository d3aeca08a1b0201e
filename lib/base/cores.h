/* The cores that this process may use. */
#ifndef OKL_BASE_CORES_H
#define OKL_BASE_CORES_H

#include <sched.h>

typedef struct okl_cores {
  cpu_set_t set; /* Empty if the system does not tell. */
  int count;     /* At least 1; no more than a cgroup's quota pays for, or than a rank's share of the node. */
} okl_cores;

okl_cores okl_usable_cores(void);

#endif
