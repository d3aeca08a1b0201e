/* The parameters and host-side locals that a nest writes. */
#ifndef OKL_PASSES_HOST_VARIABLES_H
#define OKL_PASSES_HOST_VARIABLES_H

#include "okl/passes/effects.h"
#include "okl/passes/passes.h"

/* Gives each block its own copy of them, or reports that a value would have to leave the nest.
 * `effects` are those of the kernel's body. */
void okl_copy_host_variables(okl_unit *unit, okl_effects *effects, okl_lowered_kernel *kernel);

#endif
