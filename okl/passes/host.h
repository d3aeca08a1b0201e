/* What host code can compute, for the passes that may move an expression there. */
#ifndef OKL_PASSES_HOST_H
#define OKL_PASSES_HOST_H

#include "okl/tree/tree.h"

/* Whether a launch plan can evaluate `expression` before a nest starts: it has no side effect, reads no
 * device memory and names none of `device_variables`, a set of symbols. */
bool okl_host_can_compute(const okl_node *expression, const okl_map *device_variables);

#endif
