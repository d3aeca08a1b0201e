/* The host-side locals whose pointers would mean nothing to a device. */
#ifndef OKL_PASSES_HOST_POINTERS_H
#define OKL_PASSES_HOST_POINTERS_H

#include "okl/passes/effects.h"
#include "okl/passes/passes.h"

/* A launch can pass on neither a pointer to a table or host variable, nor an aggregate of pointers. Where
 * such a local keeps its first value, each block that names it declares its own instead. The planner reports
 * the rest. `effects` are those of the kernel's body. */
void okl_rebuild_host_pointers(okl_unit *unit, okl_effects *effects, okl_lowered_kernel *kernel);

#endif
