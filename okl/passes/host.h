/* The line between host code and a nest: what may cross it, in either direction. */
#ifndef OKL_PASSES_HOST_H
#define OKL_PASSES_HOST_H

#include "okl/passes/effects.h"
#include "okl/passes/passes.h"

/* host.c: whether a launch plan can evaluate `expression` before a nest starts. It must have no side effect,
 * read no device memory and name none of `device_variables`, a set of symbols. */
bool okl_host_can_compute(const okl_node *expression, const okl_map *device_variables);

/* For the next two, `effects` are those of the kernel's body. */

/* host_variables.c: gives each block its own copy of the parameters and host-side locals that its nest
 * writes, or reports that a value would have to leave the nest. */
void okl_copy_host_variables(okl_unit *unit, okl_effects *effects, okl_lowered_kernel *kernel);
/* host_pointers.c: a launch can pass on neither a pointer to a table or host variable, nor an aggregate of
 * pointers. Where such a local keeps its first value, each block that names it declares its own instead. The
 * planner reports the rest. */
void okl_rebuild_host_pointers(okl_unit *unit, okl_effects *effects, okl_lowered_kernel *kernel);

#endif
