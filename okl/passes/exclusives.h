/* Moves the code that gives exclusives their values into lanes. */
#ifndef OKL_PASSES_EXCLUSIVES_H
#define OKL_PASSES_EXCLUSIVES_H

#include "okl/passes/effects.h"
#include "okl/passes/passes.h"

/* Outside the innermost @inner loops, makes every lane run the statements that compute one exclusive from
 * another. Returns whether there were any. */
bool okl_spread_exclusive_copies(okl_unit *unit, okl_effects *effects, okl_nest *nest);
/* Does the same for all that initialise or assign one, declares each at block level, and reports any other
 * use outside those loops. */
void okl_spread_exclusives(okl_unit *unit, okl_effects *effects, okl_nest *nest);

#endif
